// The choice under topology/tree. Weight comes first: classes of nodes are let in, lightest first,
// until they suffice. Only the last class is then chosen from, leaf by leaf.
#include "slurm/select/choice.hpp"

namespace rq::slurm {
namespace {

class SwitchChooser {
 public:
  SwitchChooser(Choice& choice, const Config& config)
      : choice_(choice), offers_(choice.offers()), config_(config), switches_(config.switches) {}

  void choose() {
    const std::optional<std::size_t> top = top_switch();
    if (!top) return choice_.give_up();
    if (choice_.is_over()) return;
    const std::optional<Amount> heaviest = heaviest_needed(*top);
    if (!heaviest) return;

    counts_.assign(switches_.size(), 0);
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      if (!is_under(i, *top) || (offers_[i].weight > *heaviest && !choice_.has(i))) continue;
      admitted_.push_back(i);
      for (const std::size_t s : switches_over(i)) ++counts_[s];
      if (offers_[i].weight < *heaviest) choice_.take_if_open(i);
    }
    fill_leaves();
  }

 private:
  bool is_under(std::size_t i, std::size_t s) const { return switches_[s].nodes[offers_[i].node]; }
  const std::vector<std::size_t>& switches_over(std::size_t i) const {
    return config_.nodes[offers_[i].node].switches;
  }

  /// The highest with enough nodes, of those with the lightest; or that over the required nodes.
  std::optional<std::size_t> top_switch() const {
    struct Below {
      Amount nodes = 0;
      Amount required = 0;
      Amount weight = kUnbounded;
    };
    std::vector<Below> below(switches_.size());
    Amount required = 0;
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      required += choice_.has(i) ? 1 : 0;
      for (const std::size_t s : switches_over(i)) {
        ++below[s].nodes;
        below[s].required += choice_.has(i) ? 1 : 0;
        below[s].weight = std::min(below[s].weight, offers_[i].weight);
      }
    }
    std::optional<std::size_t> top;
    for (std::size_t s = 0; s < switches_.size(); ++s) {
      if (below[s].nodes < std::max<Amount>(choice_.left().min_nodes, 1) ||
          below[s].required < required) {
        continue;
      }
      if (!top || (switches_[s].level >= switches_[*top].level &&
                   (required > 0 || below[s].weight <= below[*top].weight))) {
        top = s;
      }
    }
    return top;
  }

  std::optional<Amount> heaviest_needed(std::size_t top) const {
    Supply supply;
    for (Amount last = -kUnbounded;;) {
      Amount next = kUnbounded;
      for (const Offer& offer : offers_) {
        if (offer.weight > last) next = std::min(next, offer.weight);
      }
      if (next == kUnbounded) return std::nullopt;
      for (std::size_t i = 0; i < offers_.size(); ++i) {
        if (offers_[i].weight == next && !choice_.has(i) && is_under(i, top)) {
          supply.add(offers_[i]);
        }
      }
      if (choice_.would_do(supply)) return next;
      last = next;
    }
  }

  /// First the leaves that the job is on already, and then the best of the others in turn.
  void fill_leaves() {
    distances_.assign(switches_.size(), 0);
    std::vector<bool> is_used(switches_.size());
    for (const std::size_t i : admitted_) {
      if (!choice_.has(i)) continue;
      for (const std::size_t s : switches_over(i)) is_used[s] = true;
    }
    for (std::size_t s = 0; s < switches_.size(); ++s) {
      if (is_used[s]) use(s);
    }
    while (!choice_.is_over()) {
      std::optional<std::size_t> best;
      for (std::size_t s = 0; s < switches_.size(); ++s) {
        if (switches_[s].level > 0 || is_used[s] || counts_[s] == 0 || distances_[s] < 0) continue;
        const int order = best ? compare(s, *best) : 1;
        if (!best || (distances_[s] < distances_[*best] && order >= 0) ||
            (distances_[s] == distances_[*best] && order > 0)) {
          best = s;
        }
      }
      if (!best) return;
      use(*best);
      counts_[*best] = 0;
    }
  }

  void use(std::size_t s) {
    for (std::size_t other = 0; other < switches_.size(); ++other) {
      const Amount distance = switches_[s].distances[other];
      distances_[other] = distance < 0 || distances_[other] < 0 ? -1 : distances_[other] + distance;
    }
    if (switches_[s].level > 0) return;
    for (const std::size_t i : admitted_) {
      if (is_under(i, s) && !choice_.take_if_open(i)) return;
    }
  }

  /// Positive if the first is better: the smaller of two with enough nodes. If neither has, their
  /// parents decide, and in the end the larger wins.
  int compare(std::size_t a, std::size_t b) const {
    const auto sign = [](Amount difference) {
      return difference > 0 ? 1 : difference < 0 ? -1 : 0;
    };
    for (;;) {
      const bool a_fits = counts_[a] >= choice_.left().nodes;
      const bool b_fits = counts_[b] >= choice_.left().nodes;
      if (a_fits != b_fits) return a_fits ? 1 : -1;
      if (a_fits && counts_[a] != counts_[b]) return sign(counts_[b] - counts_[a]);
      const std::size_t above_a = switches_[a].parent;
      const std::size_t above_b = switches_[b].parent;
      if (a_fits || above_a == above_b || (above_a == a && above_b == b)) break;
      a = above_a;
      b = above_b;
    }
    return sign(counts_[a] != counts_[b] ? counts_[a] - counts_[b]
                                         : switches_[b].level - switches_[a].level);
  }

  Choice& choice_;
  std::span<const Offer> offers_;
  const Config& config_;
  const std::vector<Switch>& switches_;
  /// The offers of the classes that were let in, and their number under each switch.
  std::vector<std::size_t> admitted_;
  std::vector<Amount> counts_;
  /// The sum of the distances to the switches in use; -1 if one cannot be reached.
  std::vector<Amount> distances_;
};

}  // namespace

void choose_by_switches(Choice& choice, const Config& config) {
  SwitchChooser(choice, config).choose();
}

}  // namespace rq::slurm
