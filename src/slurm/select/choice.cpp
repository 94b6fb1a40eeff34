#include "slurm/select/choice.hpp"

#include <numeric>

namespace rq::slurm {
namespace {

/// Offers of nodes that lie side by side and weigh the same.
struct Neighbours {
  std::size_t first;
  std::size_t end;
  /// Of those that the job does not have yet.
  Supply supply = {};
  Amount weight = 0;
  /// The first that it has.
  std::optional<std::size_t> anchor = {};
};

std::vector<Neighbours> runs_of(const Choice& choice, bool ignores_weight) {
  const std::span<const Offer> offers = choice.offers();
  std::vector<Neighbours> runs;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    if (i == 0 || offers[i].node != offers[i - 1].node + 1 ||
        (!ignores_weight && offers[i].weight != offers[i - 1].weight)) {
      runs.push_back({i, i});
    }
    Neighbours& run = runs.back();
    run.end = i + 1;
    run.weight = offers[i].weight;
    if (!choice.has(i)) run.supply.add(offers[i]);
    if (choice.has(i) && !run.anchor) run.anchor = i;
  }
  return runs;
}

/// The lightest; of those the smallest that suffices, or else the largest.
bool is_better_run(const Neighbours& run, const Neighbours& best, const Choice& choice) {
  if ((run.anchor && !best.anchor) || run.weight < best.weight) return true;
  if (run.weight > best.weight) return false;
  if (!choice.would_do(run.supply)) return run.supply.cpus > best.supply.cpus;
  return !choice.would_do(best.supply) || run.supply.cpus < best.supply.cpus;
}

void take_from_run(const Neighbours& run, Choice& choice) {
  const std::span<const Offer> offers = choice.offers();
  if (run.anchor) {
    for (std::size_t i = *run.anchor; i < run.end; ++i) choice.take_if_open(i);
    for (std::size_t i = *run.anchor; i > run.first; --i) choice.take_if_open(i - 1);
    return;
  }
  const Wanted& left = choice.left();
  std::optional<std::size_t> tightest;
  for (std::size_t i = run.first; i < run.end && left.nodes <= 1; ++i) {
    if (offers[i].cpus < left.cpus || offers[i].gpus < left.gpus) continue;
    if (!tightest || offers[i].cpus < offers[*tightest].cpus) tightest = i;
  }
  if (tightest) return choice.take(*tightest);
  for (std::size_t i = run.first; i < run.end; ++i) {
    if (left.max_nodes > 1 || offers[i].cpus >= left.cpus) choice.take_if_open(i);
  }
}

}  // namespace

void Choice::take(std::size_t i) {
  const Offer& offer = offers_[i];
  const JobShape& shape = demand_.shape;
  Amount cpus = offer.cpus;
  if (!shape.is_exclusive) {
    const Amount kept = std::max<Amount>(left_.min_nodes - 1, 0) * offer.threads;
    cpus = std::min(cpus, std::max(left_.cpus - kept, shape.min_cpus_per_node));
  }
  taken_cpus_[i] = cpus;
  left_.cpus -= cpus;
  left_.gpus -= offer.gpus;
  --left_.min_nodes;
  --left_.nodes;
  --left_.max_nodes;
}

std::vector<Offer> Choice::taken() const {
  std::vector<Offer> chosen;
  for (std::size_t i = 0; i < offers_.size(); ++i) {
    if (!has(i)) continue;
    chosen.push_back(offers_[i]);
    chosen.back().cpus = taken_cpus_[i];
  }
  return chosen;
}

void choose_neighbours(Choice& choice, bool is_contiguous) {
  std::vector<Neighbours> runs = runs_of(choice, is_contiguous);
  const auto anchors =
      std::ranges::count_if(runs, [](const Neighbours& run) { return run.anchor.has_value(); });
  std::erase_if(runs, [&](const Neighbours& run) {
    return run.supply.nodes == 0 ||
           (is_contiguous && (anchors != (run.anchor ? 1 : 0) || !choice.would_do(run.supply)));
  });
  while (!choice.is_over()) {
    // The last node must have all that is left, and most runs of a busy machine have none such.
    if (choice.left().max_nodes == 1) {
      std::erase_if(runs, [&](const Neighbours& run) {
        return !run.anchor &&
               std::ranges::none_of(
                   choice.offers().subspan(run.first, run.end - run.first),
                   [&](const Offer& offer) { return offer.cpus >= choice.left().cpus; });
      });
    }
    if (runs.empty()) return;
    auto best = runs.begin();
    for (auto run = best + 1; run != runs.end(); ++run) {
      if (is_better_run(*run, *best, choice)) best = run;
    }
    take_from_run(*best, choice);
    if (is_contiguous) return;
    runs.erase(best);
  }
}

void choose_in_order(Choice& choice,
                     const std::function<bool(const Offer&, const Offer&)>& before) {
  const std::span<const Offer> offers = choice.offers();
  std::vector<std::size_t> order(offers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    if (offers[a].weight != offers[b].weight) return offers[a].weight < offers[b].weight;
    return before && before(offers[a], offers[b]);
  });
  for (const std::size_t i : order) {
    if (!choice.take_if_open(i)) return;
  }
}

}  // namespace rq::slurm
