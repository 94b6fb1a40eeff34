// The choice under topology/tree with the older cons_res: the lowest switch that has enough, and
// below it best fit, first of the leaves and then of each leaf's nodes.
#include "slurm/select/choice.hpp"

namespace rq::slurm {
namespace {

struct Candidate {
  std::size_t index;
  Amount cpus;
  bool suffices;
};

/// The smallest that suffices, or else the largest.
void keep_better(std::optional<Candidate>& best, const Candidate& other) {
  if (!best ||
      (other.suffices ? !best->suffices || other.cpus < best->cpus : other.cpus > best->cpus)) {
    best = other;
  }
}

void fill_by_best_fit(Choice& choice, const NodeSet& nodes) {
  const std::span<const Offer> offers = choice.offers();
  while (!choice.is_over()) {
    std::optional<Candidate> best;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      if (choice.has(i) || !nodes[offers[i].node]) continue;
      keep_better(best, {i, offers[i].cpus, offers[i].cpus >= choice.left().cpus});
    }
    if (!best) return;
    choice.take(best->index);
  }
}

}  // namespace

void choose_by_best_fit(Choice& choice, const Config& config) {
  const std::vector<Switch>& switches = config.switches;
  const std::span<const Offer> offers = choice.offers();
  std::vector<Supply> below(switches.size());
  std::vector<Amount> required(switches.size());
  Amount all_required = 0;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    all_required += choice.has(i) ? 1 : 0;
    for (const std::size_t s : config.nodes[offers[i].node].switches) {
      choice.has(i) ? static_cast<void>(++required[s]) : below[s].add(offers[i]);
    }
  }
  const auto rank_of = [&](std::size_t s) { return std::pair(switches[s].level, below[s].nodes); };
  std::optional<std::size_t> top;
  for (std::size_t s = 0; s < switches.size(); ++s) {
    if (required[s] < all_required || !choice.would_do(below[s])) continue;
    // For a range of nodes, a larger one replaces any that has fewer than the most.
    const bool is_short = top && below[*top].nodes < std::min(choice.left().nodes, below[s].nodes);
    if (!top || is_short || rank_of(s) < rank_of(*top)) top = s;
  }
  if (!top) return choice.give_up();

  while (!choice.is_over()) {
    std::optional<Candidate> best;
    for (const bool must_be_in_use : {true, false}) {
      for (std::size_t s = 0; s < switches.size(); ++s) {
        if (switches[s].level > 0 || below[s].nodes == 0 || (must_be_in_use && required[s] == 0) ||
            !switches[s].nodes.is_subset_of(switches[*top].nodes)) {
          continue;
        }
        keep_better(best, {s, below[s].cpus, choice.would_do(below[s])});
      }
      if (best) break;
    }
    if (!best) return;
    fill_by_best_fit(choice, switches[best->index].nodes);
    below[best->index] = {};
  }
}

}  // namespace rq::slurm
