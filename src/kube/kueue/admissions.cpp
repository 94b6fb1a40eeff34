#include "kube/kueue/admissions.hpp"

#include "engine/engine.hpp"
#include "sched/gang.hpp"

namespace rq::kube::kueue {

Admissions::Admissions(QuotaTree& tree, Scheduler& scheduler, std::vector<Running> running,
                       std::function<void(AccountId)> on_release)
    : tree_(tree),
      scheduler_(scheduler),
      dispatcher_(scheduler.dispatcher()),
      on_release_(std::move(on_release)) {
  for (Running& one : running) {
    if (dispatcher_.departed.contains(one.stranger.name)) continue;
    Running& kept = running_.emplace_back(std::move(one));
    kept.holder.stranger = &kept.stranger;
    tree_.admit(kept.holder);
  }
}

std::shared_ptr<const Admissions::Grant> Admissions::grant_for(const QueuedJob& job,
                                                               const Menu& menu,
                                                               const Assignment& assignment) {
  const bool borrows =
      std::ranges::any_of(assignment.uses, [&](Use use) { return tree_.would_borrow(use); });
  std::vector<Known>& known = grants_[&menu];
  std::shared_ptr<const Grant> alike;
  for (const Known& one : known) {
    if (one.picks != assignment.picks || one.counts != assignment.counts) continue;
    if (one.grant->borrows == borrows) return one.grant;
    alike = one.grant;
  }
  const auto grant = alike ? std::make_shared<Grant>(*alike) : new_grant(job, menu, assignment);
  grant->borrows = borrows;
  return known.emplace_back(Known{assignment.picks, assignment.counts, grant}).grant;
}

std::shared_ptr<Admissions::Grant> Admissions::new_grant(const QueuedJob& job, const Menu& menu,
                                                         const Assignment& assignment) {
  auto grant = std::make_shared<Grant>();
  grant->asked = job.need;
  grant->sets = menu.sets;
  grant->counts = assignment.counts;
  for (std::size_t i = 0; i < menu.sets.size(); ++i) grant->sets[i].most = assignment.counts[i];
  grant->flavors_by_set.resize(menu.sets.size());
  for (std::size_t i = 0; i < menu.choices.size(); ++i) {
    const std::string& flavor = *menu.choices[i].options[assignment.picks[i]].name;
    for (const std::size_t set : menu.choices[i].sets) {
      grant->flavors_by_set[set].push_back(flavor);
      if (assignment.counts[set] > 0 && std::ranges::count(grant->flavors, flavor) == 0) {
        grant->flavors.push_back(flavor);
      }
    }
  }
  std::optional<Request> request;
  if (const Engine* const engine = scheduler_.engine()) {
    request = with_flavors(*job.need->request, menu, assignment, engine->graph());
  }
  grant->admitted = scheduler_.admitted_need(*job.need, request ? &*request : nullptr, job.queue);
  grant->request = grant->admitted->request;
  return grant;
}

void Admissions::give(QueuedJob& job, std::shared_ptr<const Grant> grant, SeatNames seats) {
  job.need = grant->admitted;
  if (!seats.empty()) {
    const Request request = seated(*grant->request, seats, scheduler_.engine()->graph());
    job.need = scheduler_.admitted_need(*grant->asked, &request, job.queue);
    const auto own = std::make_shared<Grant>(*grant);
    own->seats = std::move(seats);
    grant = own;
  }
  job.award = std::move(grant);
}

AwardRecord Admissions::record_of(const QueuedJob& job) {
  const auto& grant = static_cast<const Grant&>(*job.award);
  return {grant.flavors,        grant.borrows, job.award_stamp, grant.counts,
          grant.flavors_by_set, grant.seats,   grant.is_resized};
}

void Admissions::restore(QueuedJob& job, const Menu& menu, const AwardRecord& record) {
  const std::size_t sets = menu.sets.size();
  const bool has_pods = menu.sets.front().pod() != nullptr;
  if (record.counts.size() != sets || record.flavors_by_set.size() != sets ||
      (!record.seats.empty() && (record.seats.size() != sets || !has_pods))) {
    throw Error("a job's admission is not that of its request");
  }
  Assignment assignment{.counts = record.counts};
  for (const Menu::Choice& choice : menu.choices) {
    const auto taken = std::ranges::find_if(choice.options, [&](const Menu::Option& option) {
      return std::ranges::count(record.flavors_by_set[choice.sets.front()], *option.name) > 0;
    });
    // The queue may have been given other flavors since.
    assignment.picks.push_back(taken == choice.options.end() ? 0 : taken - choice.options.begin());
  }
  const std::shared_ptr<Grant> grant = new_grant(job, menu, assignment);
  grant->flavors = record.flavors;
  grant->flavors_by_set = record.flavors_by_set;
  grant->borrows = record.borrows;
  give(job, grant, record.seats);
  if (!record.is_resized || job.state != JobState::kRunning) return;
  const auto resized = std::make_shared<Grant>(static_cast<const Grant&>(*job.award));
  resized->sets = held_by(job, scheduler_);
  resized->is_resized = true;
  job.award = resized;
}

void Admissions::admit(QueuedJob& job, AccountId queue, const Menu& menu,
                       const Assignment& assignment) {
  const std::shared_ptr<const Grant> grant = grant_for(job, menu, assignment);
  SeatNames seats;
  if (has_topology(menu, assignment) && menu.sets.front().pod() != nullptr) {
    const Engine& engine = *scheduler_.engine();
    seats = names_of(find_seats(*grant->request, menu, assignment, tree_.objects(), engine).value(),
                     engine.graph());
  }
  give(job, grant, std::move(seats));
  job.award_stamp = dispatcher_.new_stamp();
  hold(job, queue, assignment.uses);
  if (start(job)) return;
  unplaced_.insert(job);
  dispatcher_.announce(JobEvent::kAdmitted, job);
}

/// Pods have had their numbers admitted. A jobspec's ranges grow within what is left.
bool Admissions::start(QueuedJob& job) {
  const auto& grant = static_cast<const Grant&>(*job.award);
  if (!job.need->has_ranges || grant.sets.front().slot != nullptr) {
    return dispatcher_.start_within(job, {});
  }
  const Holder& holder = holders_.at(job.id);
  tree_.charge(holder.uses, -1);
  const bool has_started = dispatcher_.start_within(job, [&](const Need& larger) {
    return tree_.is_available(uses_of(holder.queue, grant, demand_of(larger, scheduler_)));
  });
  tree_.charge(holder.uses, 1);
  if (has_started) recount(job);
  return has_started;
}

std::vector<Use> Admissions::uses_of(AccountId queue, const Grant& grant,
                                     std::span<const SetDemand> sets) const {
  std::vector<Use> uses;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const Units& units : sets[i].each) {
      for (const std::string& flavor : grant.flavors_by_set[i]) {
        const BalanceId balance = tree_.balance(queue, flavor, units.type);
        if (balance != kNoBalance) add_use(uses, {balance, sets[i].total(units, sets[i].most)});
      }
    }
  }
  return uses;
}

void Admissions::hold(QueuedJob& job, AccountId queue, std::vector<Use> uses) {
  tree_.admit(holders_[job.id] = {queue, job.priority, job.turn,
                                  static_cast<std::int64_t>(job.award_stamp), std::move(uses),
                                  &job});
}

void Admissions::adopt(QueuedJob& job, AccountId queue) {
  const auto& grant = static_cast<const Grant&>(*job.award);
  hold(job, queue, uses_of(queue, grant, grant.sets));
  if (job.state == JobState::kWaiting) unplaced_.insert(job);
}

void Admissions::release(QueuedJob& job) {
  if (job.state == JobState::kWaiting) unplaced_.erase(job);
  const auto holder = holders_.extract(job.id);
  tree_.release(holder.mapped());
  on_release_(holder.mapped().queue);
}

void Admissions::recount(QueuedJob& job) {
  const auto grant = std::make_shared<Grant>(static_cast<const Grant&>(*job.award));
  grant->sets = held_by(job, scheduler_);
  grant->is_resized = true;
  job.award = grant;
  Holder& holder = holders_.at(job.id);
  tree_.charge(holder.uses, -1);
  holder.uses = uses_of(holder.queue, *grant, grant->sets);
  tree_.charge(holder.uses, 1);
  on_release_(holder.queue);
}

void Admissions::evict(const Holder& victim, const QueuedJob& by) {
  if (victim.job != nullptr) return dispatcher_.evict(*victim.job);
  dispatcher_.displace(*victim.stranger, by);
  drop(std::ranges::find_if(running_, [&](const Running& one) { return &one.holder == &victim; }));
}

void Admissions::drop(std::list<Running>::iterator running) {
  tree_.release(running->holder);
  on_release_(running->holder.queue);
  dispatcher_.departed.insert(running->stranger.name);
  running_.erase(running);
}

void Admissions::drop_ended() {
  const auto has_ended = [&](JobId id) {
    return scheduler_.engine()->ledger().find(id) == nullptr;
  };
  for (auto next = running_.begin(); next != running_.end();) {
    const auto one = next++;
    if (std::erase_if(one->stranger.bookings, has_ended) > 0 && one->stranger.bookings.empty()) {
      drop(one);
    }
  }
}

void Admissions::place_waiting() {
  const auto goes_after = [](const QueuedJob* a, const QueuedJob* b) { return GoesBefore()(b, a); };
  std::vector<QueuedJob*> firsts;
  for (const WaitingLine::Group& group : unplaced_.by_need()) firsts.push_back(group.first.job);
  std::ranges::make_heap(firsts, goes_after);
  while (!firsts.empty()) {
    std::ranges::pop_heap(firsts, goes_after);
    QueuedJob& job = *firsts.back();
    firsts.pop_back();
    if (!start(job)) continue;
    unplaced_.erase(job);
    if (const JobTreap* const others = unplaced_.treap(job.need)) {
      firsts.push_back(WaitingLine::first_of(*others).job);
      std::ranges::push_heap(firsts, goes_after);
    }
  }
}

bool Admissions::has_room(const Need& need, const Menu& menu, const Assignment& assignment,
                          const Victims& victims, std::string* why) {
  Calendar& calendar = dispatcher_.calendar();
  Engine* const engine = scheduler_.engine();
  const Window from_now = Window::from(scheduler_.now(), is_lasting(need) ? 0 : 1);
  bool has_room = false;
  calendar.on_trial([&] {
    for (const Holder* const victim : victims) {
      if (victim->job == nullptr) {
        for (const JobId id : victim->stranger->bookings) engine->cancel(id);
      } else if (victim->job->state == JobState::kRunning) {
        calendar.release(*victim->job);
      }
    }
    if (!need.request) {
      has_room = calendar.supply().has_room(need, from_now);
      return;
    }
    const Request request = with_flavors(*need.request, menu, assignment, engine->graph());
    has_room =
        menu.sets.front().pod() != nullptr
            ? find_seats(request, menu, assignment, tree_.objects(), *engine, why).has_value()
            : calendar.supply().has_room(need_at(request, least_counts(request)), from_now);
  });
  return has_room;
}

std::span<const std::string> Admissions::flavors_of(const QueuedJob& job, const Entry* slot) {
  const auto& grant = static_cast<const Grant&>(*job.award);
  const auto set = std::ranges::find_if(grant.sets, [&](const SetDemand& one) {
    return slot == nullptr || one.slot->number == slot->number;
  });
  return grant.flavors_by_set[set - grant.sets.begin()];
}

}  // namespace rq::kube::kueue
