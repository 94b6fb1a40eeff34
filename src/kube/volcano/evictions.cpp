// `preempt` and `reclaim` find a node for one pod after another, and evict there until it fits.
// `gangpreempt` and `gangreclaim` take the pods that gangs can spare, and then whole gangs, until
// all of it fits.
#include "kube/volcano/evictions.hpp"

#include <deque>

#include "kube/queueing/node_room.hpp"
#include "sched/gang.hpp"

namespace rq::kube::volcano {
namespace {

/// A running pod, or all of a job that has none.
struct Task {
  Gang* gang;
  const Pod* pod;
  std::span<const Units> units;
  Amounts amounts;
  VertexId node = kNoVertex;
  /// How many more pods its set can lose within its quorum, and what its gang still holds.
  Amount* spare = nullptr;
  Amounts* held = nullptr;
  const SetDemand* set = nullptr;
  const Grant* grant = nullptr;
  JobId booking = 0;
  bool is_taken = false;
};
using Tasks = std::vector<Task*>;

class EvictionPlan {
 public:
  using Action = Configuration::Action;
  using Plugin = Configuration::Plugin;

  EvictionPlan(Action action, const Gang& gang, const Configuration& configuration, Shares& shares,
               Scheduler& scheduler)
      : gang_(gang),
        configuration_(configuration),
        shares_(shares),
        scheduler_(scheduler),
        reclaims_(action == Action::kReclaim || action == Action::kGangReclaim),
        is_by_gang_(action == Action::kGangPreempt || action == Action::kGangReclaim) {}

  std::vector<Loss> run(std::span<Gang* const> running) {
    const bool is_confined = gang_.sets.front().pod() != nullptr &&
                             !gang_.job->need->quorum->request().resources.front().on_one_node;
    // `preempt` passes over a gang with a network topology.
    if (is_confined && !reclaims_ && !is_by_gang_) return {};
    const bool is_by_node = !is_by_gang_ && !is_confined && gang_.sets.front().pod() != nullptr;
    if (reclaims_ && !is_by_node && !shares_.may_reclaim(gang_.queue, gang_.quorum)) return {};
    gather(running);
    if (tasks_.empty()) return {};
    const bool is_enough =
        is_by_node ? take_node_by_node() && fits() : take_in_bundles(is_confined || !is_by_gang_);
    std::vector<Loss> all = is_enough ? losses() : std::vector<Loss>();
    while (!taken_.empty()) spare_last();
    return all;
  }

 private:
  /// In the order in which they go.
  void gather(std::span<Gang* const> running) {
    std::vector<Gang*> gangs;
    for (Gang* const other : running) {
      const bool is_exposed =
          reclaims_
              ? other->queue != gang_.queue && shares_.queue(other->queue).is_reclaimable
              : other->queue == gang_.queue && (!is_by_gang_ || other->priority < gang_.priority);
      const bool is_parent = other->job != nullptr && other->job == gang_.job->parent;
      if (is_exposed && !is_parent) gangs.push_back(other);
    }
    std::ranges::sort(gangs, [&](const Gang* a, const Gang* b) {
      if (a->queue != b->queue) return shares_.yields_before(a->queue, b->queue, gang_.queue);
      const auto standing = [&](const Gang* one) {
        const bool has_drf = configuration_.has(Plugin::Kind::kDrf);
        return std::tuple(one->priority, has_drf ? -shares_.dominant_share(one->load.allocated) : 0,
                          -one->created);
      };
      return standing(a) < standing(b);
    });
    for (Gang* const other : gangs) {
      const std::size_t first = tasks_.size();
      add_tasks(*other);
      std::reverse(tasks_.begin() + first, tasks_.end());
    }
  }

  void add_tasks(Gang& gang) {
    Amounts* const held = &held_.emplace_back(gang.load.allocated);
    if (gang.job == nullptr) {
      Amount* const spare = &spare_.emplace_back(std::ssize(gang.pods) - gang.least_pods);
      for (const Gang::Found& one : gang.pods) {
        tasks_.push_back({&gang, one.pod, one.units, shares_.amounts_of(one.units, 1), one.node,
                          spare, held, nullptr, nullptr, one.booking});
      }
      return;
    }
    if (gang.sets.front().pod() == nullptr) {
      tasks_.push_back({&gang, nullptr, {}, *held, kNoVertex, &spare_.emplace_back(0), held});
      return;
    }
    const Engine& engine = *scheduler_.engine();
    const std::vector<Amount> counts = counts_of(*gang.job);
    for (const SetDemand& set : gang.sets) {
      Amount* const spare = &spare_.emplace_back(counts[set.index] - set.least);
      const Amounts amounts = shares_.amounts_of(set.each, 1);
      for_each_grant(engine.ledger().find(gang.job->id)->placement.grants, [&](const Grant& grant) {
        if (grant.entry != set.slot->number) return;
        tasks_.push_back({&gang, set.pod(), set.each, amounts, node_of(engine.tree(), grant), spare,
                          held, &set, &grant});
      });
    }
  }

  void count(Task& task, int sign) {
    task.is_taken = sign < 0;
    *task.spare += sign;
    add(*task.held, task.amounts, sign);
    shares_.allocate(task.gang->queue, task.amounts, sign);
  }
  void take(Task& task) {
    count(task, -1);
    taken_.push_back(&task);
  }
  void spare_last() {
    count(*taken_.back(), 1);
    taken_.pop_back();
  }

  /// Empty if the plugin has no say. `wanted` is what the gang is to have.
  std::optional<bool> gives_up(const Plugin& plugin, const Task& task,
                               const Amounts& wanted) const {
    if (!is_by_gang_ && !(reclaims_ ? plugin.judges_reclaim : plugin.judges_preemption)) {
      return std::nullopt;
    }
    const Pod* const pod = task.pod;
    switch (plugin.kind) {
      case Plugin::Kind::kPriority:
        if (reclaims_) return is_by_gang_ ? std::optional(true) : std::nullopt;
        return task.gang->priority < gang_.priority;
      case Plugin::Kind::kGang:
        return is_by_gang_ || *task.spare > 0;
      case Plugin::Kind::kConformance:
        return pod == nullptr || (pod->name_space != "kube-system" &&
                                  !pod->quota.priority_class.starts_with("system-"));
      case Plugin::Kind::kDrf: {
        if (reclaims_ || is_by_gang_) return std::nullopt;
        Amounts left = *task.held;
        add(left, task.amounts, -1);
        return shares_.dominant_share(wanted) <= shares_.dominant_share(left) + 1e-6;
      }
      case Plugin::Kind::kProportion:
        if (!reclaims_ || is_by_gang_) return std::nullopt;
        return shares_.is_beyond_deserved(task.gang->queue);
      case Plugin::Kind::kCapacity:
        if (!reclaims_) return is_by_gang_ ? std::optional(true) : std::nullopt;
        return (is_by_gang_ || shares_.overlap(task.amounts, wanted)) &&
               shares_.can_spare(task.gang->queue, task.amounts);
      case Plugin::Kind::kOvercommit:
        break;
    }
    return std::nullopt;
  }

  /// The first tier whose plugins all give up some of them decides. Each plugin judges a task as if
  /// those that it gave up before were gone.
  Tasks given_up(Tasks tasks, const Amounts& wanted) {
    std::erase_if(tasks, [](const Task* task) {
      return task->is_taken || (task->pod != nullptr && !task->pod->queueing.is_preemptable);
    });
    for (const std::vector<Plugin>& tier : configuration_.tiers) {
      Tasks agreed = tasks;
      bool has_say = false;
      for (const Plugin& plugin : tier) {
        if (tasks.empty() || !gives_up(plugin, *tasks.front(), wanted)) continue;
        has_say = true;
        const std::size_t before = taken_.size();
        for (Task* const task : tasks) {
          if (gives_up(plugin, *task, wanted).value_or(false)) take(*task);
        }
        std::erase_if(agreed, [](const Task* task) { return !task->is_taken; });
        while (taken_.size() > before) spare_last();
      }
      if (has_say && !agreed.empty()) return agreed;
    }
    return {};
  }

  bool take_node_by_node() {
    NodeRoom room(*scheduler_.engine());
    std::map<VertexId, Tasks> by_node;
    for (Task& task : tasks_) by_node[task.node].push_back(&task);
    Amounts placed = shares_.nothing();
    bool is_seated = true;
    for (const SetDemand& set : gang_.sets) {
      const Amounts pod = shares_.amounts_of(set.each, 1);
      const std::vector<VertexId> nodes =
          room.nodes(both(gang_.job->need->quorum->request().constraint, set.slot->constraint));
      for (Amount i = 0; i < set.least && is_seated; ++i) {
        add(placed, pod, 1);
        const auto fits_on = [&](VertexId node) {
          return room.pods_that_fit(node, set.each) > 0 &&
                 (reclaims_ || shares_.short_to_allocate(gang_.queue, placed) == kNoBalance);
        };
        auto node = std::ranges::find_if(nodes, fits_on);
        if (node == nodes.end() && (!reclaims_ || shares_.may_reclaim(gang_.queue, placed))) {
          node = std::ranges::find_if(nodes, [&](VertexId one) {
            return make_room(one, given_up(by_node[one], placed), room, fits_on);
          });
        }
        is_seated = node != nodes.end();
        if (is_seated) room.take(*node, set.each, 1);
      }
    }
    return is_seated;
  }

  bool make_room(VertexId node, const Tasks& victims, NodeRoom& room,
                 const std::function<bool(VertexId)>& fits_on) {
    const std::size_t before = taken_.size();
    for (Task* const victim : victims) {
      take(*victim);
      room.take(node, victim->units, -1);
      if (fits_on(node)) return true;
    }
    for (; taken_.size() > before; spare_last()) room.take(node, taken_.back()->units, 1);
    return false;
  }

  /// For each gang the pods that it can spare, and after all those the rest of each.
  std::vector<Tasks> bundles() {
    std::vector<Tasks> safe;
    std::vector<Tasks> whole;
    for (Task& task : tasks_) {
      if (task.pod != nullptr && !task.pod->queueing.is_preemptable) continue;
      std::vector<Tasks>& kind = *task.spare > 0 ? safe : whole;
      if (kind.empty() || kind.back().front()->gang != task.gang) kind.emplace_back();
      kind.back().push_back(&task);
      take(task);
    }
    while (!taken_.empty()) spare_last();

    Tasks all;
    for (const std::vector<Tasks>* kind : {&safe, &whole}) {
      for (const Tasks& bundle : *kind) all.insert(all.end(), bundle.begin(), bundle.end());
    }
    const Tasks allowed = given_up(std::move(all), gang_.quorum);
    const std::set<const Task*> is_allowed(allowed.begin(), allowed.end());
    const auto is_kept = [&](const Task* task) { return !is_allowed.contains(task); };
    for (Tasks& bundle : safe) std::erase_if(bundle, is_kept);
    for (Tasks& bundle : whole) {
      if (std::ranges::none_of(bundle, is_kept)) safe.push_back(std::move(bundle));
    }
    return safe;
  }

  /// Volcano looks within one domain or node. For that, bundles that were of no use are put back.
  bool take_in_bundles(bool is_local) {
    std::vector<Tasks> chosen = bundles();
    const auto fits_without = [&](std::size_t first) {
      while (!taken_.empty()) spare_last();
      for (const Tasks& bundle : std::span(chosen).first(first)) {
        for (Task* const task : bundle) take(*task);
      }
      return !taken_.empty() && fits();
    };
    std::size_t enough = chosen.size();
    if (!fits_without(enough)) return false;
    for (std::size_t too_few = 0; too_few + 1 < enough;) {
      const std::size_t middle = (too_few + enough) / 2;
      (fits_without(middle) ? enough : too_few) = middle;
    }
    for (std::size_t i = enough - 1; is_local && i-- > 0;) {
      Tasks bundle = std::exchange(chosen[i], {});
      if (!fits_without(enough)) chosen[i] = std::move(bundle);
    }
    return fits_without(enough);
  }

  std::vector<Loss> losses() const {
    std::vector<Loss> all;
    std::map<const Gang*, Tasks> by_gang;
    for (Task* const task : taken_) {
      if (by_gang[task->gang].empty()) all.push_back({task->gang});
      by_gang[task->gang].push_back(task);
    }
    for (Loss& loss : all) {
      const Tasks& lost = by_gang[loss.gang];
      if (loss.gang->job == nullptr) {
        for (const Task* task : lost) loss.bookings.push_back(task->booking);
      } else if (std::ranges::all_of(lost, [](const Task* task) { return *task->spare >= 0; })) {
        shrink(loss, lost);
      }
    }
    return all;
  }

  void shrink(Loss& loss, const Tasks& lost) const {
    Engine& engine = *scheduler_.engine();
    loss.counts = counts_of(*loss.gang->job);
    std::set<const Grant*> gone;
    for (const Task* task : lost) {
      --loss.counts[task->set->index];
      gone.insert(task->grant);
    }
    std::vector<Claim> claims;
    const std::function<std::vector<Grant>(std::span<const Grant>)> keep =
        [&](std::span<const Grant> grants) {
          std::vector<Grant> kept;
          for (const Grant& grant : grants) {
            if (gone.contains(&grant)) continue;
            if (grant.with.empty()) claims.push_back(grant.claim);
            kept.push_back({grant.entry, grant.claim, keep(grant.with), grant.tag});
          }
          return kept;
        };
    std::vector<Grant> grants = keep(engine.ledger().find(loss.gang->job->id)->placement.grants);
    loss.kept.emplace(engine.placement_of(claims)).grants = std::move(grants);
  }

  bool fits() const {
    if (shares_.short_to_allocate(gang_.queue, gang_.quorum) != kNoBalance) return false;
    std::vector<Loss> all = losses();
    Calendar& calendar = scheduler_.dispatcher().calendar();
    const QueuedJob& job = *gang_.job;
    bool has_room = false;
    calendar.on_trial([&] {
      for (Loss& loss : all) {
        for (const JobId id : loss.bookings) scheduler_.engine()->cancel(id);
        if (loss.gang->job == nullptr) continue;
        const QueuedJob& victim = *loss.gang->job;
        calendar.release(victim);
        if (loss.kept) calendar.supply().hold(victim, {victim.window, std::move(*loss.kept)});
      }
      has_room = calendar.fit(job.queue, *job.need, job.window_from(scheduler_.now(), job.estimate))
                     .has_value();
    });
    return has_room;
  }

  const Gang& gang_;
  const Configuration& configuration_;
  Shares& shares_;
  Scheduler& scheduler_;
  bool reclaims_;
  bool is_by_gang_;
  std::vector<Task> tasks_;
  std::deque<Amount> spare_;
  std::deque<Amounts> held_;
  Tasks taken_;
};

}  // namespace

std::vector<Loss> plan_evictions(Configuration::Action action, const Gang& gang,
                                 std::span<Gang* const> running, const Configuration& configuration,
                                 Shares& shares, Scheduler& scheduler) {
  return EvictionPlan(action, gang, configuration, shares, scheduler).run(running);
}

}  // namespace rq::kube::volcano
