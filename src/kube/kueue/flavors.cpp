#include "kube/kueue/flavors.hpp"

#include <fmt/format.h>

#include "engine/explain.hpp"

namespace rq::kube::kueue {
namespace {

using Topology = QueueFacts::Topology;

/// Only the tests of labels that the flavor has count.
bool agrees_with(const Term& term, const Properties& labels) {
  return std::ranges::all_of(term, [&](const Requirement& test) {
    const auto label = labels.find(test.label);
    return label == labels.end() || test.holds(&label->second);
  });
}

/// Why pods with these rules cannot have the flavor, or "".
std::string objection_to(const ResourceFlavor& flavor, const NodeRules& rules) {
  for (const Taint& taint : flavor.taints) {
    if (tolerates(rules.tolerations, taint) || tolerates(flavor.rules.tolerations, taint)) continue;
    return "has the taint " + quote_briefly(taint.key);
  }
  const auto agrees = [&](const Term& term) { return agrees_with(term, flavor.labels); };
  const bool may_suit =
      agrees(rules.selector) && (!rules.affinity || std::ranges::any_of(*rules.affinity, agrees));
  return may_suit ? "" : "has labels that the pods rule out";
}

std::string topology_objection(const Objects& objects, const ClusterQueue& queue,
                               const ResourceFlavor& flavor, const QueueFacts& facts) {
  if (facts.is_admitted) return "";
  if (facts.topology == Topology::kNone) {
    const auto [with_topology, all] = objects.count_topologies(queue);
    return flavor.topology.empty() || with_topology == all
               ? ""
               : "is only for pods that ask for a topology";
  }
  if (flavor.topology.empty()) return "has no topologyName, and the pods ask for a topology";
  const bool has_level =
      facts.level.empty() ||
      std::ranges::count(objects.topologies.at(flavor.topology), facts.level) > 0;
  return has_level ? "" : "has no level " + quote_briefly(facts.level);
}

/// A job that is no pod has rules that we cannot compare with labels, so the nodes are asked.
std::string nodes_objection(const ResourceFlavor& flavor, const Need& need, Engine* engine) {
  if (engine == nullptr || flavor.labels.empty()) return "";
  Request request = need.quorum->request();
  request.constraint =
      both(request.constraint, node_affinity_filter(flavor.rules.selector, std::nullopt));
  return engine->is_satisfiable(Query(std::move(request))) ? "" : "has no nodes that could hold it";
}

/// Those of one `podset-group-name` go together, where the first of them stands.
std::vector<std::vector<std::size_t>> grouped(std::span<const SetDemand> sets) {
  std::vector<std::vector<std::size_t>> groups;
  ByName<std::size_t> named;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const std::string name = sets[i].pod() != nullptr ? sets[i].pod()->queueing.set_group : "";
    const std::size_t group =
        name.empty() ? groups.size() : named.try_emplace(name, groups.size()).first->second;
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(i);
  }
  return groups;
}

bool is_excluded(const Configuration& configuration, std::string_view type) {
  return std::ranges::any_of(configuration.excluded, [&](const std::string& prefix) {
    return resource_name(type).starts_with(prefix);
  });
}

std::string uncovered_among(const QuotaTree& tree, AccountId queue,
                            std::span<const SetDemand> sets) {
  const Configuration& configuration = tree.configuration();
  if (configuration.ignores_undeclared) return "";
  for (const SetDemand& set : sets) {
    for (const Units& units : set.each) {
      const auto covers = [&](const ResourceGroup& group) {
        return std::ranges::count(group.types, units.type) > 0;
      };
      if (set.most == 0 || units.type == kPodsType || is_excluded(configuration, units.type) ||
          std::ranges::any_of(tree.queue(queue)->groups, covers)) {
        continue;
      }
      return fmt::format("it asks for {}, which queue '{}' does not cover",
                         resource_name(units.type), tree.accounts().name(queue));
    }
  }
  return "";
}

struct Outcome {
  Mode mode = Mode::kFit;
  int level = 0;
};

class FlavorSearch {
 public:
  FlavorSearch(QuotaTree& tree, const Preemptor& preemptor, Assignment& assignment)
      : tree_(tree),
        queue_(*tree.queue(preemptor.queue)),
        preemptor_(preemptor),
        assignment_(assignment) {}

  /// False if no option will do.
  bool choose(const Menu::Choice& choice, std::size_t from) {
    Verdict best{{Mode::kNoFit}};
    std::size_t pick = 0;
    std::size_t next = from;
    while (next < choice.options.size()) {
      const Menu::Option& option = choice.options[next++];
      if (!option.objection.empty()) continue;
      const Verdict verdict = judge(choice, option);
      const bool stops = stops_search(verdict.worst);
      if (stops || is_preferred(verdict.worst, best.worst)) {
        best = verdict;
        pick = next - 1;
      }
      if (stops) break;
    }
    assignment_.mode = std::min(assignment_.mode, best.worst.mode);
    if (best.worst.mode == Mode::kNoFit) return false;
    assignment_.level = std::max(assignment_.level, best.highest_level);
    assignment_.picks.push_back(pick);
    assignment_.next.push_back(next % choice.options.size());
    const std::vector<BalanceId>& balances = choice.options[pick].balances;
    for (std::size_t i = 0; i < balances.size(); ++i) {
      add_use(assignment_.uses, {balances[i], choice.total(i, assignment_.counts)});
      if (has(best.lacking, i)) {
        assignment_.lacking.push_back(tree_.accounts().resource(balances[i]));
      }
    }
    return true;
  }

 private:
  struct Verdict {
    Outcome worst = {};
    int highest_level = 0;
    /// By the types of the choice.
    Mask lacking = 0;
  };

  Verdict judge(const Menu::Choice& choice, const Menu::Option& option) {
    Verdict verdict;
    for (std::size_t i = 0; i < option.balances.size() && verdict.worst.mode != Mode::kNoFit; ++i) {
      Use use{option.balances[i], choice.total(i, assignment_.counts)};
      if (use.amount == 0) continue;
      const auto earlier = std::ranges::find(assignment_.uses, use.balance, &Use::balance);
      if (earlier != assignment_.uses.end()) use.amount += earlier->amount;
      const Outcome outcome = judge(use);
      if (is_preferred(verdict.worst, outcome)) verdict.worst = outcome;
      verdict.highest_level = std::max(verdict.highest_level, outcome.level);
      if (outcome.mode != Mode::kFit) verdict.lacking |= only(i);
    }
    return verdict;
  }

  /// The level is that with the victims gone.
  Outcome judge(Use use) {
    const AccountTree& accounts = tree_.accounts();
    if (use.amount <= accounts.available(use.balance)) return {Mode::kFit, tree_.level(use)};
    const bool may_preempt = use.amount <= accounts.quota(use.balance) ||
                             accounts.above(tree_.cover_of(use)) != kNoBalance ||
                             queue_.evicts_while_borrowing ||
                             (tree_.is_fair() && queue_.within_cohort != Evicts::kNever);
    if (!may_preempt || use.amount > accounts.potential(use.balance)) return {Mode::kNoFit};
    const ResourceId resource = accounts.resource(use.balance);
    const Victims victims = find_victims(tree_, preemptor_, {{&use, 1}, {&resource, 1}});
    for (const Holder* const victim : victims) tree_.charge(victim->uses, -1);
    const int level = tree_.level(use);
    for (const Holder* const victim : victims) tree_.charge(victim->uses, 1);
    if (victims.empty()) return {Mode::kNoVictims, level};
    const bool has_own = std::ranges::count(victims, preemptor_.queue, &Holder::queue) > 0;
    return {has_own ? Mode::kPreempt : Mode::kReclaim, level};
  }

  bool is_preferred(Outcome a, Outcome b) const {
    if (a.mode == b.mode) return a.mode != Mode::kNoFit && a.level < b.level;
    const bool goes_by_level = queue_.prefers_preemption && a.level != b.level &&
                               std::min(a.mode, b.mode) > Mode::kNoVictims;
    return goes_by_level ? a.level < b.level : a.mode > b.mode;
  }

  bool stops_search(Outcome outcome) const {
    return outcome.mode > Mode::kNoVictims &&
           (outcome.mode == Mode::kFit || !queue_.tries_next_before_preempting) &&
           (outcome.level == 0 || !queue_.tries_next_before_borrowing);
  }

  QuotaTree& tree_;
  const ClusterQueue& queue_;
  const Preemptor& preemptor_;
  Assignment& assignment_;
};

/// "" if the option has enough, whose uses are then added.
std::string shortage_in(const QuotaTree& tree, const Menu& menu, const Menu::Choice& choice,
                        const Menu::Option& option, Window window, std::vector<Use>& uses) {
  const AccountTree& accounts = tree.accounts();
  for (std::size_t i = 0; i < option.balances.size(); ++i) {
    add_use(uses, {option.balances[i], choice.total(i, menu.least)});
  }
  for (const Use& use : uses) {
    const BalanceId lacking = accounts.short_of(use.balance, use.amount, window);
    if (lacking == kNoBalance) continue;
    const std::string holder = fmt::format("{} '{}'", lacking == use.balance ? "queue" : "cohort",
                                           accounts.name(accounts.account(lacking)));
    return shortage_of(tree.type(lacking), use.amount, holder, accounts.most(lacking),
                       accounts.used(lacking, window));
  }
  return "";
}

}  // namespace

Amount Menu::Choice::total(std::size_t type, std::span<const Amount> counts) const {
  Amount sum = 0;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    sum = saturating_add(sum, saturating_multiply(each[type][i], counts[sets[i]]));
  }
  return std::min(sum, 2 * kMostCounted);
}

Menu::Menu(const QuotaTree& tree, AccountId queue, const Need& need, Scheduler& scheduler)
    : sets(demand_of(need, scheduler)), fault(uncovered_among(tree, queue, sets)) {
  for (const SetDemand& set : sets) {
    least.push_back(set.least);
    most.push_back(set.most);
  }
  const auto objection = [&](const ResourceFlavor& flavor, const SetDemand& set) {
    const Pod* const pod = set.pod();
    std::string text = objection_to(flavor, pod != nullptr ? pod->rules : NodeRules());
    if (!text.empty()) return text;
    return pod != nullptr
               ? topology_objection(tree.objects(), *tree.queue(queue), flavor, pod->queueing)
               : nodes_objection(flavor, need, scheduler.engine());
  };
  for (const std::vector<std::size_t>& together : grouped(sets)) {
    for (const ResourceGroup& group : tree.queue(queue)->groups) {
      Choice choice{together};
      std::vector<const std::string*> types;
      for (const std::string& type : group.types) {
        std::vector<Amount> each;
        for (const std::size_t set : together) {
          const auto asked = std::ranges::find(sets[set].each, type, &Units::type);
          each.push_back(asked == sets[set].each.end() ? 0 : asked->amount);
        }
        if (std::ranges::max(each) == 0 || is_excluded(tree.configuration(), type)) continue;
        types.push_back(&type);
        choice.each.push_back(std::move(each));
      }
      if (types.empty()) continue;
      for (const FlavorQuotas& quotas : group.flavors) {
        Option option{&quotas.name, &tree.objects().flavors.at(quotas.name), ""};
        for (const std::size_t set : together) {
          if (option.objection.empty()) option.objection = objection(*option.flavor, sets[set]);
        }
        for (const std::string* type : types) {
          option.balances.push_back(tree.balance(queue, quotas.name, *type));
        }
        choice.options.push_back(std::move(option));
      }
      choices.push_back(std::move(choice));
    }
  }
}

void Menu::keep_to(std::span<const std::string> flavors) {
  const auto is_held = [&](const Option& option) {
    return std::ranges::count(flavors, *option.name) > 0;
  };
  for (Choice& choice : choices) {
    if (std::ranges::any_of(choice.options, is_held)) {
      std::erase_if(choice.options, std::not_fn(is_held));
    }
  }
}

void assign_flavors(QuotaTree& tree, const Menu& menu, const Preemptor& preemptor,
                    std::span<const std::size_t> from, Assignment& assignment) {
  assignment.mode = menu.fault.empty() ? Mode::kFit : Mode::kNoFit;
  assignment.level = 0;
  assignment.picks.clear();
  assignment.next.clear();
  assignment.uses.clear();
  assignment.lacking.clear();
  FlavorSearch search(tree, preemptor, assignment);
  for (std::size_t i = 0; i < menu.choices.size(); ++i) {
    if (!search.choose(menu.choices[i], i < from.size() ? from[i] : 0)) return;
  }
}

/// In a flat cohort, a workload that must borrow can evict only from its own queue.
std::vector<Use> awaited_uses(const QuotaTree& tree, const Menu& menu, AccountId queue,
                              Priority priority) {
  const AccountTree& accounts = tree.accounts();
  const ClusterQueue& terms = *tree.queue(queue);
  const bool is_flat = tree.root(queue) == queue || tree.root(queue) == accounts.parent(queue);
  const bool evicts_while_borrowing =
      terms.evicts_while_borrowing || (tree.is_fair() && terms.within_cohort != Evicts::kNever);
  if (!is_flat || evicts_while_borrowing || menu.choices.size() != 1 || menu.least != menu.most) {
    return {};
  }
  const auto evictable = [&](BalanceId balance) {
    Amount sum = 0;
    for (const Holder* const holder : tree.holders(queue)) {
      if (terms.within_queue == Evicts::kNever || holder->priority > priority) break;
      if (holder->priority == priority && terms.within_queue == Evicts::kLowerPriority) break;
      for (const Use& use : holder->uses) sum += use.balance == balance ? use.amount : 0;
    }
    return sum;
  };
  std::vector<Use> awaited;
  const Menu::Choice& choice = menu.choices.front();
  for (const Menu::Option& option : choice.options) {
    bool is_ruled_out = !option.objection.empty();
    for (std::size_t i = 0; i < option.balances.size() && !is_ruled_out; ++i) {
      Use use{option.balances[i], choice.total(i, menu.most)};
      const bool may_preempt = use.amount <= accounts.quota(use.balance);
      if (may_preempt) use.amount -= evictable(use.balance);
      is_ruled_out = tree.would_borrow(use) && use.amount > accounts.available(use.balance) &&
                     (!may_preempt || terms.within_cohort == Evicts::kAny);
      if (is_ruled_out) awaited.push_back(use);
    }
    if (!is_ruled_out) return {};
  }
  return awaited;
}

std::string quota_objection(const QuotaTree& tree, const Menu& menu, Window window) {
  if (!menu.fault.empty()) return "quota: " + menu.fault;
  std::vector<Use> uses;
  for (const Menu::Choice& choice : menu.choices) {
    std::vector<std::string> reasons;
    std::vector<std::vector<Use>> ways;
    for (const Menu::Option& option : choice.options) {
      std::vector<Use> more = uses;
      if (!option.objection.empty()) {
        reasons.push_back(fmt::format("the flavor '{}' {}", *option.name, option.objection));
      } else if (const std::string lack = shortage_in(tree, menu, choice, option, window, more);
                 !lack.empty()) {
        reasons.push_back(fmt::format("{} in the flavor '{}'", lack, *option.name));
      } else {
        ways.push_back(std::move(more));
      }
    }
    if (ways.empty()) return fmt::format("quota: {}", fmt::join(reasons, "; "));
    // To say "never", it must not matter which way an earlier set takes.
    if (ways.size() == 1 || window != kAfterAllJobs) uses = std::move(ways.front());
  }
  return "";
}

}  // namespace rq::kube::kueue
