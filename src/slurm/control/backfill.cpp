// The backfill pass. Each job in turn is given its earliest start, and its nodes are set aside
// whole from then; a later job may start now on nodes that no plan needs before its limit is over.
// Slurm plans for every job. Here a plan is made only if a job behind it could start now, since
// nothing else can depend on it.
#include "slurm/control/controller.hpp"
#include "slurm/select/select.hpp"

namespace rq::slurm {

class Controller::Backfill {
 public:
  explicit Backfill(Controller& controller)
      : controller_(controller),
        settings_(controller.config().scheduler),
        now_(controller.now_),
        horizon_(now_ + settings_.bf_window * kMinute),
        slices_{{rounded(now_), controller.up_}},
        caches_(controller.demands_.size()) {}

  /// Returns how many jobs it started.
  Amount run() {
    const std::vector<const Place*> places = places_to_test();
    Amount started = 0;
    std::size_t planned = 0;
    for (std::size_t next = 0; next < places.size(); ++next) {
      const Place& place = *places[next];
      if (!has_room_now(place)) continue;
      // Each plan may take its room, and then the rest need not be made for it.
      bool has_room = true;
      while (has_room && planned < next) {
        has_room = !plan(*places[planned++]) || has_room_now(place);
      }
      if (std::ssize(slices_) > settings_.bf_max_job_test + 1) break;
      Job& job = controller_.jobs_[place.job];
      controller_.is_contended_ |= !has_room;
      if (!has_room ||
          !controller_.try_to_start(job, *place.bid, nodes_from(place, now_), limit_of(place))) {
        continue;
      }
      releases_.clear();
      for (DemandCache& cache : caches_) cache.planned_limit = kForever + 1;
      if (++started == settings_.bf_max_job_start) break;
    }
    return started;
  }

 private:
  /// From `start` to that of the next, these nodes are in no plan.
  struct Slice {
    Time start;
    NodeSet free;
  };
  /// What the pass has found for one demand, and holds for jobs with as long a limit or longer.
  struct DemandCache {
    Time refused_limit = kForever + 1;
    Time planned_limit = kForever + 1;
    Time not_before = 0;
  };
  struct Start {
    Time time;
    Allocation allocation;
  };

  Time rounded(Time time) const { return time - time % settings_.bf_resolution; }
  const Job& job_at(const Place& place) const { return controller_.jobs_[place.job]; }
  Time limit_of(const Place& place) const { return job_at(place).ticket->least_limit(); }
  bool is_open(const Place& place) const {
    const Job& job = job_at(place);
    return job.state == Job::kPending && job.begin <= now_ &&
           controller_.is_within_limits(job, *place.bid);
  }
  /// Jobs that differ in more than their demand and limit share no cache.
  bool is_plain(const Place& place) const {
    const Job& job = job_at(place);
    return !job.ticket->reservation &&
           controller_.config().preempt_type != Config::PreemptType::kQos;
  }

  /// As far down the line as the bf_max_job_* settings let it look.
  std::vector<const Place*> places_to_test() {
    std::vector<const Place*> places;
    std::unordered_map<std::string_view, Amount> of_user;
    std::map<std::pair<std::string_view, std::size_t>, Amount> of_user_in_partition;
    std::unordered_map<std::size_t, Amount> of_partition;
    std::unordered_map<std::size_t, Amount> of_association;
    std::unordered_map<JobId, Amount> of_array;
    const auto exceeds = [](Amount most, auto& counts, const auto& key) {
      return most > 0 && ++counts[key] > most;
    };
    controller_.is_contended_ = false;
    for (const Place& place : controller_.line_) {
      if (!is_open(place)) continue;
      const Job& job = job_at(place);
      const std::string_view user = job.ticket->user;
      if (std::ssize(places) == settings_.bf_max_job_test ||
          exceeds(job.array == 0 ? 0 : settings_.bf_max_job_array_resv, of_array, job.array) ||
          exceeds(settings_.bf_max_job_user_part, of_user_in_partition,
                  std::pair(user, place.bid->partition)) ||
          exceeds(settings_.bf_max_job_part, of_partition, place.bid->partition) ||
          exceeds(settings_.bf_max_job_assoc, of_association, job.ticket->association) ||
          exceeds(settings_.bf_max_job_user, of_user, user)) {
        controller_.is_contended_ = true;
        if (std::ssize(places) == settings_.bf_max_job_test) break;
      } else {
        places.push_back(&place);
      }
    }
    controller_.work_ += controller_.line_.size() + caches_.size();
    return places;
  }

  std::size_t slice_at(Time time) const {
    return std::ranges::upper_bound(slices_, time, {}, &Slice::start) - slices_.begin() - 1;
  }

  /// Those that neither a reservation nor a plan needs while the job would run. Valid until the
  /// next call.
  const NodeSet& nodes_from(const Place& place, Time start) {
    const Time limit = limit_of(place);
    nodes_ = place.bid->demand->eligible;
    controller_.keep_unreserved(nodes_, *job_at(place).ticket, start, limit);
    for (std::size_t s = slice_at(start); s < slices_.size() && slices_[s].start <= start + limit;
         ++s) {
      nodes_ &= slices_[s].free;
      controller_.work_ += 1 + nodes_.num_blocks() / 8;
    }
    return nodes_;
  }

  Room room_without_preemptable(const Place& place, const NodeSet& nodes) const {
    Room room = controller_.room_;
    for (const std::size_t index : controller_.preemptable_by(job_at(place), *place.bid, nodes)) {
      room.give_back(controller_.jobs_[index].allocation);
    }
    return room;
  }

  bool has_room_now(const Place& place) {
    DemandCache& cache = caches_[place.bid->demand->number];
    const Time limit = limit_of(place);
    if ((is_plain(place) && limit >= cache.refused_limit) || !is_open(place)) return false;
    const NodeSet& nodes = nodes_from(place, now_);
    if (controller_.select(*place.bid, nodes, controller_.room_)) return true;
    if (controller_.may_preempt_any(job_at(place), *place.bid) &&
        controller_.select(*place.bid, nodes, room_without_preemptable(place, nodes))) {
      return true;
    }
    if (is_plain(place)) cache.refused_limit = limit;
    return false;
  }

  /// The next time after `start` at which a plan or a reservation gives back a node of use to it.
  Time next_opening(const Place& place, Time start) {
    const Time change = next_change(controller_.reservations_, start);
    for (std::size_t s = slice_at(start) + 1; s < slices_.size() && slices_[s].start < change;
         ++s) {
      gained_ = slices_[s].free;
      gained_ -= slices_[s - 1].free;
      if (gained_.intersects(place.bid->demand->eligible)) return slices_[s].start;
    }
    return change;
  }

  /// When it could start on those nodes as the running jobs reach their limits, if that is by
  /// `latest`. Like Slurm, it lets them end in batches of ever longer spans.
  std::optional<Start> will_run(const Place& place, const NodeSet& nodes, Time latest) {
    const Bid& bid = *place.bid;
    if (static_cast<Amount>(nodes.count()) < bid.demand->shape.min_nodes) return std::nullopt;
    controller_.work_ += nodes.size() / 4;
    room_ = controller_.room_;
    offering_ = controller_.config().no_nodes();
    changed_ = nodes;
    if (std::optional<Start> start = try_at(now_, bid)) return start;
    std::vector<std::size_t> gone;
    if (controller_.may_preempt_any(job_at(place), bid)) {
      gone = controller_.preemptable_by(job_at(place), bid, nodes);
      std::ranges::sort(gone);
      room_ = room_without_preemptable(place, nodes);
      changed_ = nodes;
      if (std::optional<Start> start = try_at(now_, bid)) return start;
    }
    if (releases_.empty()) list_releases();

    Time span = 30;
    Time base = 0;
    Time last = 0;

    for (const Release& release : releases_) {
      ++controller_.work_;
      if (!nodes[release.share.node] || std::ranges::binary_search(gone, release.job)) continue;
      if (base == 0) base = release.time + span - release.time % span;
      if (release.time > base + span) {
        if (std::optional<Start> start = try_at(last, bid)) return start;
        const Time step = settings_.bf_window_linear;
        if (step > 0) span += divide_rounding_up(release.time - base - span, step) * step;
        while (release.time > base + span) span *= 2;
      }
      if (release.time > latest) return std::nullopt;
      room_->add(release.share, 1);
      changed_.set(release.share.node);
      last = release.time;
    }
    return try_at(last, bid);
  }

  /// Room only grows as jobs end, so only the nodes that have changed need be asked again.
  std::optional<Start> try_at(Time time, const Bid& bid) {
    if (changed_.none()) return std::nullopt;
    changed_ -= offering_;
    changed_ &= room_->open();
    controller_.work_ += changed_.count();
    offering_ |= nodes_that_offer(*bid.demand, changed_, *room_, controller_.config());
    changed_.reset();
    if (static_cast<Amount>(offering_.count()) < bid.demand->shape.min_nodes) return std::nullopt;
    std::optional<Allocation> allocation = controller_.select(bid, offering_, *room_);
    if (!allocation) return std::nullopt;
    return Start{time, std::move(*allocation)};
  }

  void list_releases() {
    for (const auto& [deadline, index] : controller_.by_deadline_) {
      for (const NodeShare& share : controller_.jobs_[index].allocation) {
        releases_.push_back({deadline, index, share});
      }
    }
    controller_.work_ += releases_.size();
  }

  bool may_reserve(const Place& place) {
    const Job& job = job_at(place);
    return is_open(place) && place.priority >= settings_.bf_min_prio_reserve &&
           now_ - job.accrue >= settings_.bf_min_age_reserve &&
           (settings_.bf_job_part_count_reserve == 0 ||
            plans_in_[place.bid->partition] < settings_.bf_job_part_count_reserve) &&
           (!settings_.bf_one_resv_per_job || !planned_jobs_.contains(place.job));
  }

  /// Returns whether it set any nodes aside.
  bool plan(const Place& place) {
    if (!may_reserve(place)) return false;
    const Time limit = limit_of(place);
    DemandCache& cache = caches_[place.bid->demand->number];
    Time from = is_plain(place) && limit >= cache.planned_limit ? cache.not_before : now_;
    std::optional<Start> start;
    while (from <= horizon_) {
      const Time opening = next_opening(place, from);
      start = will_run(place, nodes_from(place, from), std::min(opening, horizon_));
      if (!start) {
        from = opening;
      } else if (start->time > from && !nodes_of(start->allocation, controller_.config())
                                            .is_subset_of(nodes_from(place, start->time))) {
        from = start->time;
      } else {
        break;
      }
    }
    if (is_plain(place)) {
      cache.planned_limit = limit;
      cache.not_before = from;
    }
    // One that has room now and did not start is held by a limit, and has no claim.
    if (from > horizon_ || std::max(start->time, from) == now_) return false;
    set_aside(start->allocation, std::max(start->time, from), limit);
    ++plans_in_[place.bid->partition];
    if (settings_.bf_one_resv_per_job) planned_jobs_.insert(place.job);
    return true;
  }

  void set_aside(const Allocation& allocation, Time start, Time limit) {
    const auto cut_at = [&](Time time) {
      const std::size_t s = slice_at(time);
      if (slices_[s].start == time) return s;
      slices_.insert(slices_.begin() + static_cast<std::ptrdiff_t>(s) + 1, {time, slices_[s].free});
      return s + 1;
    };
    const Time end = std::max(rounded(start + limit), rounded(start) + settings_.bf_resolution);
    const std::size_t first = cut_at(rounded(start));
    const std::size_t last = end >= horizon_ ? slices_.size() : cut_at(end);
    for (std::size_t s = first; s < last; ++s) {
      for (const NodeShare& share : allocation) slices_[s].free.reset(share.node);
    }
  }

  struct Release {
    Time time;
    std::size_t job;
    NodeShare share;
  };

  Controller& controller_;
  const SchedulerSettings& settings_;
  Time now_;
  Time horizon_;
  std::vector<Slice> slices_;
  /// By demand.
  std::vector<DemandCache> caches_;
  /// By rising time. It is made when it is first needed.
  std::vector<Release> releases_;
  std::map<std::size_t, Amount> plans_in_;
  std::set<std::size_t> planned_jobs_;
  /// Kept so as not to allocate them for each test.
  NodeSet nodes_;
  NodeSet gained_;
  /// For `will_run`: the room then, the nodes that could take a part, and those that have more
  /// room.
  NodeSet offering_;
  NodeSet changed_;
  std::optional<Room> room_;
};

void Controller::run_backfill_pass() {
  last_backfill_ = now_;
  wants_backfill_ = false;
  if (Backfill(*this).run() == 0) return;
  prune_line();
  // Others have moved up, and may now be within its reach.
  wants_backfill_ = true;
}

}  // namespace rq::slurm
