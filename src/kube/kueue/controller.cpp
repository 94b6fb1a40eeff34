// In a cycle each queue offers its head, each head gets flavors and victims, and they take their
// turns. Trees of cohorts share no quota, so only one in which something has changed runs cycles.
#include "kube/kueue/controller.hpp"

#include <fmt/core.h>

#include <deque>
#include <unordered_set>

#include "kube/kueue/admissions.hpp"
#include "kube/kueue/pending.hpp"

namespace rq::kube::kueue {
namespace {

/// Under fair sharing, evictions can go round in a circle. A job that is evicted this often after
/// one arrival or end evicts no more, which ends that.
constexpr int kMostEvictionsAtOnce = 4;

class Controller final : public QueueController {
 public:
  Controller(const System& system, Scheduler& scheduler)
      : scheduler_(scheduler),
        dispatcher_(scheduler.dispatcher()),
        tree_(system.objects),
        admissions_(tree_, scheduler, find_running(tree_, system.priorities, scheduler.engine()),
                    [this](AccountId queue) {
                      ++queues_[queue].changes;
                      wake(tree_.root(queue));
                    }),
        queues_(tree_.accounts().size()),
        roots_(tree_.accounts().size()),
        vacancies_(dispatcher_.vacancies()) {
    for (const QueueSpec& spec : scheduler.config().queues) {
      account_of_.push_back(spec.system == System::kName ? tree_.queue_named(spec.name)
                                                         : kNoAccount);
    }
    for (AccountId id = 0; id < queues_.size(); ++id) {
      const ClusterQueue* const terms = tree_.queue(id);
      queues_[id].is_strict = terms != nullptr && terms->is_strict;
      queues_[id].is_open = terms != nullptr && why_closed(*terms).empty();
    }
  }

  void check(std::size_t queue, const Need& need) override {
    const AccountId account = account_of_[queue];
    if (const std::string_view cause = why_closed(*tree_.queue(account)); !cause.empty()) {
      throw Refusal(fmt::format("it admits nothing: {}", cause));
    }
    if (admissible_.contains(&need)) return;
    std::optional<Menu> passing;
    const Menu& menu = is_lasting(need) ? menu_of(need, account)
                                        : passing.emplace(tree_, account, need, scheduler_);
    // Kueue does not ask whether pods could ever fit.
    if (menu.sets.front().pod() == nullptr) check_satisfiable(need, scheduler_);
    const std::string objection = quota_objection(tree_, menu, kAfterAllJobs);
    if (!objection.empty()) throw Refusal(objection);
    if (!passing) admissible_.insert(&need);
  }

  void adopt(QueuedJob& job) override {
    const AccountId account = account_of_[job.queue];
    if (job.award) return admissions_.adopt(job, account);
    queues_[account].pending.set_aside(add(job));
    waiting_for_nodes_.insert(tree_.root(account));
  }

  AwardRecord record_of(const QueuedJob& job) const override { return Admissions::record_of(job); }

  void restore_award(QueuedJob& job, const AwardRecord& record) override {
    admissions_.restore(job, menu_of(*job.need, account_of_[job.queue]), record);
  }

  void enqueue(QueuedJob& job) override {
    if (job.preemptions == 0) evictions_.clear();
    add(job);
    note_change(tree_.root(account_of_[job.queue]));
  }

  void remove(QueuedJob& job) override {
    if (job.award) return admissions_.release(job);
    queues_[account_of_[job.queue]].pending.erase(job);
    note_change(tree_.root(account_of_[job.queue]));
  }

  void recount(QueuedJob& job) override { admissions_.recount(job); }

  void notice_changes() override {
    admissions_.drop_ended();
    admissible_.clear();
    for (AccountId root = 0; root < roots_.size(); ++root) wake(root);
  }

  void run() override {
    ++runs_;
    if (std::exchange(instant_, scheduler_.now()) != scheduler_.now()) evictions_.clear();
    if (std::exchange(vacancies_, dispatcher_.vacancies()) != dispatcher_.vacancies()) {
      admissions_.place_waiting();
      for (const AccountId root : std::exchange(waiting_for_nodes_, {})) wake(root);
    }
    for (; !changed_.empty(); changed_.pop_front()) {
      Root& root = roots_[changed_.front()];
      while (run_cycle(root)) {
      }
      root.has_changed = false;
    }
  }

  const QueuedJob* head(std::size_t queue) const override {
    const Batch* const first = queues_[account_of_[queue]].pending.first();
    return first == nullptr ? nullptr : *first->jobs.begin();
  }

  std::string objection(std::size_t queue, const Need& need) override {
    if (need.is_admitted) return "";
    const AccountId account = account_of_[queue];
    const Menu& menu = menu_of(need, account);
    std::string objection = quota_objection(tree_, menu, kAlways);
    if (!objection.empty()) return objection;
    Assignment assignment{.counts = menu.least};
    assign_flavors(tree_, menu, {account, 0, 0, false}, {}, assignment);
    if (assignment.mode == Mode::kFit && needs_room(need, menu, assignment) &&
        !admissions_.has_room(need, menu, assignment, {}, &objection)) {
      return objection;
    }
    return "quota: what is idle is kept for the head of a StrictFIFO queue in its cohort";
  }

  Statement statement() override { return tree_.statement(); }

 private:
  struct Queue {
    Pending pending;
    bool is_listed = false;
    /// Rises when it admits or releases a workload.
    std::uint64_t changes = 1;
    /// Copied from its terms, which are slower to reach.
    bool is_strict = false;
    bool is_open = false;
  };
  struct Root {
    /// At least those below it in which anything waits.
    std::vector<AccountId> queues;
    bool has_changed = false;
  };
  struct Entry {
    AccountId queue;
    Batch* batch;
  };

  /// Whether an account borrows what a workload uses, and its share.
  using Standing = std::pair<bool, Share>;

  const Menu& menu_of(const Need& need, AccountId account) {
    return menus_.try_emplace(&need, tree_, account, need, scheduler_).first->second;
  }

  Batch& add(QueuedJob& job) {
    const AccountId account = account_of_[job.queue];
    const Menu& menu = menu_of(*job.need, account);
    if (job.parent != nullptr) {
      menus_.at(job.need).keep_to(Admissions::flavors_of(*job.parent, menu.sets.front().slot));
    }
    if (!std::exchange(queues_[account].is_listed, true)) {
      roots_[tree_.root(account)].queues.push_back(account);
    }
    return queues_[account].pending.insert(job, menu);
  }

  void note_change(AccountId root) {
    if (!std::exchange(roots_[root].has_changed, true)) changed_.push_back(root);
  }

  void wake(AccountId root) {
    for (const AccountId queue : roots_[root].queues) queues_[queue].pending.wake();
    if (!roots_[root].queues.empty()) note_change(root);
  }

  /// Returns whether another could do anything.
  bool run_cycle(Root& root) {
    // 1. Nominate
    bool has_moved = false;
    entries_.clear();
    std::erase_if(root.queues, [&](AccountId account) {
      Queue& queue = queues_[account];
      Batch* const batch = queue.is_strict ? queue.pending.first() : queue.pending.first_awake();
      if (batch != nullptr && still_waits(*batch, queue)) {
        queue.pending.set_aside(*batch);
        has_moved |= !queue.is_strict;
      } else if (batch != nullptr && queue.is_open) {
        nominate({account, batch});
        if (batch->assignment.mode != Mode::kNoFit) {
          entries_.push_back({account, batch});
        } else {
          has_moved |= fail({account, batch});
        }
      }
      queue.is_listed = !queue.pending.empty();
      return !queue.is_listed;
    });
    // 2. Order
    if (!tree_.is_fair()) std::ranges::sort(entries_, goes_before);
    has_evicted_ = false;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (tree_.is_fair()) std::swap(entries_[i], *fairest(std::span(entries_).subspan(i)));
      // 3. Preempt and admit
      has_moved |= take_turn(entries_[i]);
    }
    for (const Use& use : reserved_) tree_.charge({&use, 1}, -1);
    reserved_.clear();
    return has_moved;
  }

  bool still_waits(const Batch& batch, const Queue& queue) const {
    return batch.awaited_at == queue.changes && std::ranges::none_of(batch.awaited, [&](Use use) {
             return tree_.is_available({&use, 1});
           });
  }

  /// Growth is admitted only along with its room, as a workload with a topology is.
  static bool needs_room(const Need& need, const Menu& menu, const Assignment& assignment) {
    return !is_lasting(need) || has_topology(menu, assignment);
  }

  void nominate(Entry entry) {
    Batch& batch = *entry.batch;
    const Menu& menu = *batch.menu;
    if (std::exchange(batch.nominee, *batch.jobs.begin()) != *batch.jobs.begin() ||
        batch.run != runs_) {
      batch.run = runs_;
      batch.retries = 0;
      batch.resume.clear();
    }
    dispatcher_.calendar().add_effort(4);
    batch.assignment.counts = menu.most;
    if (is_feasible(entry) || menu.least == menu.most) return;

    // Partial admission: all the sets shrink in proportion, by as little as will do.
    Amount steps = 0;
    for (const SetDemand& set : menu.sets) steps += (set.most - set.least) / set.step;
    const auto is_feasible_without = [&](Amount part) {
      for (std::size_t i = 0; i < menu.sets.size(); ++i) {
        const SetDemand& set = menu.sets[i];
        batch.assignment.counts[i] =
            set.most - (set.most - set.least) / set.step * part / steps * set.step;
      }
      return is_feasible(entry);
    };
    Amount enough = steps + 1;
    for (Amount too_few = 0; too_few + 1 < enough;) {
      const Amount part = too_few + (enough - too_few) / 2;
      (is_feasible_without(part) ? enough : too_few) = part;
    }
    is_feasible_without(enough > steps ? 0 : enough);
  }

  /// Finds flavors and victims for the assignment's counts.
  bool is_feasible(Entry entry) {
    Batch& batch = *entry.batch;
    const QueuedJob& job = *batch.nominee;
    Assignment& assignment = batch.assignment;
    const auto evictions = evictions_.find(job.id);
    const Preemptor preemptor{
        entry.queue, job.priority, job.turn,
        evictions == evictions_.end() || evictions->second < kMostEvictionsAtOnce};
    batch.victims.clear();
    assign_flavors(tree_, *batch.menu, preemptor, batch.resume, assignment);
    if (assignment.mode == Mode::kNoFit) return false;
    std::function<bool(const Victims&)> has_room;
    if (needs_room(*job.need, *batch.menu, assignment)) {
      waiting_for_nodes_.insert(tree_.root(entry.queue));
      has_room = [&](const Victims& victims) {
        return admissions_.has_room(*job.need, *batch.menu, assignment, victims);
      };
      if (assignment.mode == Mode::kFit && has_room({})) return true;
      for (const Use& use : assignment.uses) {
        assignment.lacking.push_back(tree_.accounts().resource(use.balance));
      }
    } else if (assignment.mode == Mode::kFit) {
      return true;
    }
    batch.victims =
        find_victims(tree_, preemptor, {assignment.uses, assignment.lacking, std::move(has_room)});
    assignment.mode = batch.victims.empty() ? Mode::kNoVictims : Mode::kPreempt;
    return !batch.victims.empty();
  }

  static bool goes_before(Entry a, Entry b) {
    const int first = a.batch->assignment.level;
    const int second = b.batch->assignment.level;
    return first != second ? first < second : GoesBefore()(a.batch->nominee, b.batch->nominee);
  }

  /// The winner of a tournament in each cohort, from the queues up.
  Entry* fairest(std::span<Entry> entries) {
    const AccountTree& accounts = tree_.accounts();
    // A child's id is above its parent's, so the last has heard from all below it.
    std::map<AccountId, std::pair<Entry*, Standing>> winners;
    for (Entry& entry : entries) winners[entry.queue] = {&entry, {}};
    while (winners.size() > 1) {
      const auto last = winners.extract(std::prev(winners.end()));
      Entry* const entry = last.mapped().first;
      const Standing standing = standing_in(last.key(), *entry->batch);
      const auto [rival, is_first] =
          winners.try_emplace(accounts.parent(last.key()), entry, standing);
      const auto& [other, theirs] = rival->second;
      if (is_first || theirs < standing) continue;
      if (standing < theirs || GoesBefore()(entry->batch->nominee, other->batch->nominee)) {
        rival->second = {entry, standing};
      }
    }
    return winners.begin()->second.first;
  }

  /// Once the workload is admitted.
  Standing standing_in(AccountId account, const Batch& batch) {
    const std::vector<Use>& uses = batch.assignment.uses;
    tree_.charge(uses, 1);
    const bool borrows = std::ranges::any_of(uses, [&](Use use) {
      return tree_.would_borrow(
          {tree_.accounts().find(account, tree_.accounts().resource(use.balance)), 0});
    });
    const Share share = tree_.share(account);
    tree_.charge(uses, -1);
    return {borrows, share};
  }

  bool take_turn(Entry entry) {
    Batch& batch = *entry.batch;
    QueuedJob& job = *batch.nominee;
    // An eviction may have changed its place in line, or made some of its victims needless.
    if (has_evicted_ &&
        (!batch.victims.empty() || batch.jobs.empty() || *batch.jobs.begin() != &job)) {
      return true;
    }
    if (batch.assignment.mode == Mode::kNoVictims) {
      if (tree_.queue(entry.queue)->within_cohort != Evicts::kAny) reserve(batch.assignment);
      return has_evicted_ || fail(entry);
    }
    if (!still_fits(batch)) return try_other_flavors(batch);

    for (const Holder* const victim : batch.victims) {
      if (victim->job != nullptr) ++evictions_[victim->job->id];
      admissions_.evict(*victim, job);
      has_evicted_ = true;
    }
    if (job.parent != nullptr) {
      return job.has_ended() || dispatcher_.start_within(job, {}) || fail(entry);
    }
    queues_[entry.queue].pending.erase(job);
    ++queues_[entry.queue].changes;
    admissions_.admit(job, entry.queue, *batch.menu, batch.assignment);
    return true;
  }

  bool still_fits(const Batch& batch) {
    for (const Holder* const victim : batch.victims) tree_.charge(victim->uses, -1);
    const bool has_quota = tree_.is_available(batch.assignment.uses);
    for (const Holder* const victim : batch.victims) tree_.charge(victim->uses, 1);
    const Need& need = *batch.nominee->need;
    return has_quota && (!needs_room(need, *batch.menu, batch.assignment) ||
                         admissions_.has_room(need, *batch.menu, batch.assignment, batch.victims));
  }

  /// For the rest of the cycle, so that others do not borrow what it could not take back.
  void reserve(const Assignment& assignment) {
    const AccountTree& accounts = tree_.accounts();
    for (Use use : assignment.uses) {
      const Amount limit =
          assignment.level > 0 ? accounts.most(use.balance) : accounts.quota(use.balance);
      use.amount = std::clamp<Amount>(limit - accounts.used(use.balance), 0, use.amount);
      reserved_.push_back(use);
      tree_.charge({&use, 1}, 1);
    }
  }

  /// False if none is left to try.
  static bool try_other_flavors(Batch& batch) {
    std::size_t options = 0;
    for (const Menu::Choice& choice : batch.menu->choices) options += choice.options.size();
    const std::vector<std::size_t>& next = batch.assignment.next;
    const bool has_more =
        std::ranges::count(next, 0) < std::ssize(next) && ++batch.retries < options;
    batch.resume.assign(next.begin(), has_more ? next.end() : next.begin());
    return has_more;
  }

  /// Returns whether the queue has anything else to offer.
  bool fail(Entry entry) {
    // One that began halfway is not set aside before it has had the first flavors too.
    const bool began_halfway = !entry.batch->resume.empty();
    if (try_other_flavors(*entry.batch) || began_halfway) return true;
    Queue& queue = queues_[entry.queue];
    Batch& batch = *entry.batch;
    batch.awaited = awaited_uses(tree_, *batch.menu, entry.queue, batch.nominee->priority);
    batch.awaited_at = batch.awaited.empty() ? 0 : queue.changes;
    if (queue.is_strict) return false;
    batch.retries = 0;
    queue.pending.set_aside(batch);
    return true;
  }

  Scheduler& scheduler_;
  Dispatcher& dispatcher_;
  QuotaTree tree_;
  Admissions admissions_;
  /// By the scheduler's queue.
  std::vector<AccountId> account_of_;
  /// By account.
  std::vector<Queue> queues_;
  std::vector<Root> roots_;
  std::unordered_map<const Need*, Menu> menus_;
  std::unordered_set<const Need*> admissible_;
  std::deque<AccountId> changed_;
  /// The roots where something may wait for room on the nodes.
  std::set<AccountId> waiting_for_nodes_;
  std::uint64_t vacancies_;
  std::uint64_t runs_ = 0;
  Time instant_ = 0;
  std::map<JobId, int> evictions_;

  /// Of the cycle under way.
  std::vector<Entry> entries_;
  std::vector<Use> reserved_;
  bool has_evicted_ = false;
};

}  // namespace

std::unique_ptr<QueueController> System::control(Scheduler& scheduler) const {
  return std::make_unique<Controller>(*this, scheduler);
}

std::shared_ptr<const QueueSystem> System::emptied() const {
  if (objects.workloads.empty()) return nullptr;
  auto idle = std::make_shared<System>(*this);
  idle->objects.workloads.clear();
  return idle;
}

std::string_view why_closed(const ClusterQueue& queue) {
  if (!queue.namespaces) return "it has no namespaceSelector";
  return queue.is_held ? "its stopPolicy holds it" : "";
}

}  // namespace rq::kube::kueue
