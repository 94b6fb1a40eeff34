// A session works out what each queue deserves, and runs the actions in their order. A job that
// `enqueue` has let in has an award, which says how many pods it wants.
#include "kube/volcano/controller.hpp"

#include <fmt/core.h>

#include "engine/engine.hpp"
#include "kube/volcano/evictions.hpp"
#include "sched/gang.hpp"

namespace rq::kube::volcano {
namespace {

/// Two gangs may each be allowed to evict the other. One that has lost pods this often in one
/// instant evicts no more, which ends that.
constexpr int kMostLossesAtOnce = 4;

struct Enqueued : Award {
  /// By set. Empty until it is resized.
  std::vector<Amount> wanted;
};

class Controller final : public QueueController {
 public:
  Controller(const System& system, Scheduler& scheduler)
      : configuration_(system.configuration),
        scheduler_(scheduler),
        dispatcher_(scheduler.dispatcher()),
        shares_(system.objects, configuration_, capacity_of(scheduler)),
        starving_(shares_.size()),
        vacancies_(dispatcher_.vacancies()) {
    for (const QueueSpec& spec : scheduler.config().queues) {
      account_of_.push_back(shares_.queue_named(spec.name));
    }
    if (scheduler.engine() != nullptr) {
      found_ = find_gangs(*scheduler.engine(), system.objects, shares_, system.priorities);
    }
    for (Gang& gang : found_) update(gang);
  }

  void check(std::size_t queue, const Need& need) override {
    const AccountId account = account_of_[queue];
    if (!shares_.queue(account).is_open) throw Refusal("it admits nothing: its state is not Open");
    if (!shares_.is_leaf(account)) throw Refusal("it admits nothing: it has queues below it");
    check_satisfiable(need, scheduler_);
    const Amounts quorum = quorum_of(demand_of(need, scheduler_));
    const BalanceId lacking = shares_.short_for_ever(account, quorum);
    if (lacking != kNoBalance) throw Refusal(shares_.shortage_text(lacking, quorum, kAfterAllJobs));
  }

  void adopt(QueuedJob& job) override {
    Gang& gang = gangs_[job.id] = {.queue = account_of_[job.queue],
                                   .priority = job.priority,
                                   .created = static_cast<std::int64_t>(job.turn),
                                   .job = &job,
                                   .sets = demand_of(*job.need, scheduler_)};
    gang.quorum = quorum_of(gang.sets);
    update(gang);
    has_adopted_ = true;
  }

  AwardRecord record_of(const QueuedJob& job) const override {
    return {.borrows = job.award->borrows,
            .counts = static_cast<const Enqueued&>(*job.award).wanted};
  }

  void restore_award(QueuedJob& job, const AwardRecord& record) override {
    if (!record.counts.empty() && record.counts.size() != demand_of(*job.need, scheduler_).size()) {
      throw Error("a job's counts are not those of its request");
    }
    const auto award = std::make_shared<Enqueued>();
    award->asked = job.need;
    award->borrows = record.borrows;
    award->wanted = record.counts;
    job.award = award;
  }

  void enqueue(QueuedJob& job) override {
    adopt(job);
    has_changed_ = true;
  }

  void remove(QueuedJob& job) override {
    Gang& gang = gangs_.at(job.id);
    shares_.count(gang.queue, gang.load, -1);
    starving_[gang.queue].erase(&job);
    gangs_.erase(job.id);
    has_changed_ = true;
  }

  void recount(QueuedJob& job) override {
    if (&job != reshaped_) {
      const auto award = std::make_shared<Enqueued>();
      award->asked = job.need;
      for (const SetDemand& set : held_by(job, scheduler_)) award->wanted.push_back(set.most);
      job.award = award;
      has_changed_ = true;
    }
    update(gangs_.at(job.id));
  }

  void notice_changes() override {
    for (Gang& gang : found_) drop_ended_pods(gang);
    has_changed_ = true;
  }

  void run() override {
    if (std::exchange(instant_, scheduler_.now()) != scheduler_.now()) losses_.clear();
    has_changed_ |= vacancies_ != dispatcher_.vacancies();
    while (std::exchange(has_changed_, false)) run_session();
    vacancies_ = dispatcher_.vacancies();
  }

  const QueuedJob* head(std::size_t queue) const override {
    const Jobs& jobs = starving_[account_of_[queue]];
    const auto first = std::ranges::find(jobs, JobState::kWaiting, &QueuedJob::state);
    return first == jobs.end() ? nullptr : *first;
  }

  std::string objection(std::size_t queue, const Need& need) override {
    // No session need have run since.
    if (std::exchange(has_adopted_, false)) shares_.divide();
    const AccountId account = account_of_[queue];
    const Amounts quorum = quorum_of(demand_of(need, scheduler_));
    const bool is_enqueued = std::ranges::any_of(starving_[account], [&](const QueuedJob* job) {
      return job->need == &need && job->is_pending() && job->award;
    });
    const BalanceId lacking = is_enqueued ? shares_.short_to_allocate(account, quorum)
                                          : shares_.short_to_enqueue(account, quorum);
    if (lacking != kNoBalance) return shares_.shortage_text(lacking, quorum, kAlways);
    if (is_enqueued ||
        !dispatcher_.calendar().supply().has_room(need, Window::from(scheduler_.now(), 1))) {
      return "";
    }
    const std::string* const type = overcommitted(quorum);
    return type == nullptr
               ? ""
               : fmt::format("overcommit: the jobs that run or are enqueued ask for too much {}",
                             resource_name(*type));
  }

  Statement statement() override {
    shares_.divide();
    return shares_.statement();
  }

 private:
  using Action = Configuration::Action;
  using Jobs = std::set<QueuedJob*, GoesBefore>;
  /// Those that have failed since anything was freed.
  using Failures = std::set<std::pair<const Need*, Priority>>;

  Amounts quorum_of(std::span<const SetDemand> sets) const {
    Amounts quorum = shares_.nothing();
    for (const SetDemand& set : sets) add(quorum, shares_.amounts_of(set.each, set.least), 1);
    return quorum;
  }

  /// Counts it as it is now.
  void update(Gang& gang) {
    if (!gang.load.allocated.empty()) shares_.count(gang.queue, gang.load, -1);
    if (QueuedJob* const job = gang.job) {
      const auto* const award = static_cast<const Enqueued*>(job->award.get());
      bool is_starving = !gang.runs();
      for (std::size_t i = 0; i < gang.sets.size(); ++i) {
        SetDemand& set = gang.sets[i];
        if (award != nullptr && !award->wanted.empty()) set.most = award->wanted[i];
        is_starving = is_starving || (set.slot != nullptr && counts_of(*job)[set.index] < set.most);
      }
      starving_[gang.queue].erase(job);
      if (is_starving) starving_[gang.queue].insert(job);
    }
    gang.load = load_of(gang, shares_, scheduler_);
    shares_.count(gang.queue, gang.load, 1);
  }

  void drop_ended_pods(Gang& gang) {
    const Ledger& ledger = scheduler_.engine()->ledger();
    if (std::erase_if(gang.pods, [&](const Gang::Found& pod) {
          return ledger.find(pod.booking) == nullptr;
        }) > 0) {
      update(gang);
    }
  }

  const std::string* overcommitted(const Amounts& quorum) const {
    const Engine* const engine = scheduler_.engine();
    if (engine == nullptr || !is_cluster(engine->graph())) {
      return shares_.overcommitted(quorum, nullptr);
    }
    Amounts used;
    for (const std::string& type : shares_.types()) {
      used.push_back(engine->ledger().filters().used(*engine->graph().find_type(type)));
    }
    return shares_.overcommitted(quorum, &used);
  }

  /// Those where a job wants more, in the order of their turns.
  std::vector<AccountId> starving_queues() const {
    std::vector<AccountId> queues;
    for (AccountId id = 0; id < starving_.size(); ++id) {
      if (!starving_[id].empty() && shares_.queue(id).is_open) queues.push_back(id);
    }
    // In a hierarchy with priorities, the order need not be transitive, which `sort` relies on.
    std::ranges::stable_sort(queues,
                             [&](AccountId a, AccountId b) { return shares_.goes_before(a, b); });
    return queues;
  }

  void run_session() {
    shares_.divide();
    if (enqueue_all()) shares_.divide();
    for (const Action action : configuration_.actions) {
      if (action == Action::kAllocate) {
        dispatcher_.as_one_change([&] { allocate(); });
      } else if (action != Action::kEnqueue && evict_once(action)) {
        return;
      }
    }
  }

  bool enqueue_all() {
    bool has_any = false;
    const bool is_gated = configuration_.has(Action::kEnqueue);
    for (const AccountId queue : starving_queues()) {
      const Need* refused = nullptr;
      for (QueuedJob* const job : std::vector(starving_[queue].begin(), starving_[queue].end())) {
        dispatcher_.calendar().add_effort(1);
        if (job->award || job->need == refused) continue;
        Gang& gang = gangs_.at(job->id);
        if (is_gated && (shares_.short_to_enqueue(queue, gang.quorum) != kNoBalance ||
                         overcommitted(gang.quorum) != nullptr)) {
          if (shares_.queue(queue).is_fifo) break;
          refused = job->need;
          continue;
        }
        const auto award = std::make_shared<Enqueued>();
        award->asked = job->need;
        job->award = award;
        update(gang);
        has_any = true;
      }
    }
    return has_any;
  }

  /// In each turn, the first queue's first job gets its quorum, or one more pod.
  void allocate() {
    const auto goes_after = [&](const Gang* a, const Gang* b) {
      const auto standing = [&](const Gang* one) {
        const bool has_drf = one->runs() && configuration_.has(Configuration::Plugin::Kind::kDrf);
        return std::tuple(-one->priority, one->runs(),
                          has_drf ? shares_.dominant_share(one->load.allocated) : 0, one->created);
      };
      return standing(b) < standing(a);
    };
    std::map<AccountId, std::vector<Gang*>> heaps;
    for (const AccountId queue : starving_queues()) {
      for (const QueuedJob* const job : starving_[queue]) {
        if (job->award) heaps[queue].push_back(&gangs_.at(job->id));
      }
    }
    for (auto& [queue, heap] : heaps) std::ranges::make_heap(heap, goes_after);
    Failures failures;
    while (!heaps.empty()) {
      const auto first = std::ranges::min_element(heaps, [&](const auto& a, const auto& b) {
        return shares_.goes_before(a.first, b.first);
      });
      auto& [queue, heap] = *first;
      std::ranges::pop_heap(heap, goes_after);
      Gang& gang = *heap.back();
      heap.pop_back();
      QueuedJob* const job = gang.job;
      const bool is_alone = heap.empty() && heaps.size() == 1;
      const bool has_moved =
          gang.runs() ? grow(gang) : !failures.contains({job->need, 0}) && start(gang, is_alone);
      if (has_moved && starving_[queue].contains(job)) {
        heap.push_back(&gang);
        std::ranges::push_heap(heap, goes_after);
      } else if (!has_moved && job->is_pending()) {
        failures.emplace(job->need, 0);
        if (shares_.queue(queue).is_fifo) {
          std::erase_if(heap, [](const Gang* other) { return !other->runs(); });
          std::ranges::make_heap(heap, goes_after);
        }
      }
      if (heap.empty()) heaps.erase(first);
    }
  }

  /// With its quorum or, if it `fills`, with all that it may have. A growth's gang is then gone.
  bool start(Gang& gang, bool fills) {
    if (shares_.short_to_allocate(gang.queue, gang.quorum) != kNoBalance) return false;
    QueuedJob& job = *gang.job;
    const bool has_started = dispatcher_.start_within(job, [&](const Need& larger) {
      return (fills || gang.sets.front().slot == nullptr) &&
             shares_.short_to_allocate(gang.queue, quorum_of(demand_of(larger, scheduler_))) ==
                 kNoBalance;
    });
    if (!has_started || job.parent != nullptr) return has_started;
    update(gang);
    const auto award = std::make_shared<Enqueued>(static_cast<const Enqueued&>(*job.award));
    award->borrows = shares_.borrows(gang.queue, gang.quorum);
    job.award = award;
    return true;
  }

  /// By one step of the first set that has room for it. A large set tries many at once.
  bool grow(Gang& gang) {
    constexpr Amount kFineness = 128;
    std::vector<Amount> counts = counts_of(*gang.job);
    return std::ranges::any_of(gang.sets, [&](const SetDemand& set) {
      const Amount missing = set.most - counts[set.index];
      const Amount many = std::min(missing, counts[set.index] / kFineness / set.step * set.step);
      return missing > 0 && ((many > set.step && grow_by(gang, set, many)) ||
                             grow_by(gang, set, std::min(missing, set.step)));
    });
  }

  bool grow_by(Gang& gang, const SetDemand& set, Amount pods) {
    if (shares_.short_to_allocate(gang.queue, shares_.amounts_of(set.each, pods)) != kNoBalance) {
      return false;
    }
    QueuedJob& job = *gang.job;
    // A wish of its user's was made for the counts that it has.
    if (job.growth != nullptr) return false;
    Engine& engine = *scheduler_.engine();
    std::vector<Amount> counts = counts_of(job);
    const Placement held = engine.ledger().find(job.id)->placement;
    Need more;
    try {
      more = need_to_grow(engine, *job.need->request, counts, set.index, pods, held);
    } catch (const Error&) {
      return false;
    }
    const std::optional<Allotment> found =
        dispatcher_.calendar().fit(job.queue, more, {scheduler_.now(), job.window.end});
    if (!found) return false;
    counts[set.index] += pods;
    reshape(job, united(engine, held, found->booking.placement, set.index + 1), std::move(counts));
    return true;
  }

  void reshape(QueuedJob& job, Placement placement, std::vector<Amount> counts) {
    reshaped_ = &job;
    dispatcher_.reshape(job, std::move(placement), std::move(counts));
    reshaped_ = nullptr;
  }

  /// For the first enqueued job that evictions would start. A new session is to follow.
  bool evict_once(Action action) {
    std::vector<Gang*> running;
    for (const AccountId queue : starving_queues()) {
      Failures failures;
      for (QueuedJob* const job : starving_[queue]) {
        if (!job->is_pending()) continue;
        const auto losses = losses_.find(job->id);
        const bool may_evict = job->award && job->need->may_preempt() &&
                               (losses == losses_.end() || losses->second < kMostLossesAtOnce);
        if (may_evict && failures.emplace(job->need, job->priority).second) {
          if (running.empty()) running = running_gangs();
          dispatcher_.calendar().add_effort(running.size());
          Gang& gang = gangs_.at(job->id);
          std::vector<Loss> plan =
              plan_evictions(action, gang, running, configuration_, shares_, scheduler_);
          if (!plan.empty()) return carry_out(std::move(plan), gang);
        }
        if (shares_.queue(queue).is_fifo) break;
      }
    }
    return false;
  }

  std::vector<Gang*> running_gangs() {
    std::vector<Gang*> running;
    for (Gang& gang : found_) running.push_back(&gang);
    for (auto& [id, gang] : gangs_) {
      if (gang.runs()) running.push_back(&gang);
    }
    return running;
  }

  bool carry_out(std::vector<Loss> plan, Gang& gang) {
    for (Loss& loss : plan) {
      QueuedJob* const victim = loss.gang->job;
      if (victim == nullptr) {
        dispatcher_.displace({"", std::move(loss.bookings)}, *gang.job);
        drop_ended_pods(*loss.gang);
        continue;
      }
      ++losses_[victim->id];
      if (!loss.kept) {
        dispatcher_.evict(*victim);
        continue;
      }
      if (victim->growth != nullptr) dispatcher_.finish(*victim->growth, JobState::kCanceled);
      reshape(*victim, std::move(*loss.kept), std::move(loss.counts));
      dispatcher_.announce(JobEvent::kTrimmed, *victim);
    }
    start(gang, false);
    has_changed_ = true;
    return true;
  }

  const Configuration& configuration_;
  Scheduler& scheduler_;
  Dispatcher& dispatcher_;
  Shares shares_;
  /// By the scheduler's queue.
  std::vector<AccountId> account_of_;
  std::vector<Gang> found_;
  std::unordered_map<JobId, Gang> gangs_;
  /// By account: the jobs that wait, or have fewer pods than they want.
  std::vector<Jobs> starving_;
  std::uint64_t vacancies_;
  bool has_changed_ = false;
  bool has_adopted_ = false;
  /// The job whose size this is changing, which does not change what it wants.
  const QueuedJob* reshaped_ = nullptr;
  Time instant_ = 0;
  std::map<JobId, int> losses_;
};

}  // namespace

std::unique_ptr<QueueController> System::control(Scheduler& scheduler) const {
  return std::make_unique<Controller>(*this, scheduler);
}

}  // namespace rq::kube::volcano
