#include "sim/advice.hpp"

#include <algorithm>
#include <cmath>

namespace rq {
namespace {

constexpr double kLoads[] = {1.05, 1.1, 1.2};
/// Where the curve's points lie, on the way from the least machine to the answer or to the
/// greatest.
constexpr double kAroundAnswer[] = {0, 0.25, 0.5, 0.625, 0.75, 0.875, 1, 1.125, 1.25, 1.5};
constexpr double kUpToGreatest[] = {0, 1.0 / 64, 1.0 / 32, 1.0 / 16, 0.125, 0.25, 0.5, 1};
/// So many machines just above the answer are tried, and at least two for each offer.
constexpr Amount kStepsAbove = 8;
/// A smaller share of a figure is no reversal worth a word.
constexpr double kNoticeable = 0.05;

class Adviser {
 public:
  Adviser(const std::vector<Offering>& offers, const PurchaseSearch::Judge& judge,
          const AdviceOptions& options)
      : options_(options), search_(offers, judge, options.search) {
    for (const Offering& offer : offers) {
      least_.push_back(offer.least);
      most_.push_back(offer.most);
      start_.push_back(options.present ? offer.least : 0);
    }
  }

  Advice run() {
    advice_.is_exhaustive = search_.find_cheapest(start_, most_);
    floor_ = start_;
    const Candidate* const purchase = search_.best();
    const bool needs_nothing = purchase != nullptr && purchase->counts == start_;
    if (needs_nothing) advice_.answer = *purchase;
    // A target such as that on use may be missed because the machine is too large.
    const bool may_be_too_large =
        purchase == nullptr && std::ranges::any_of(options_.targets, &Target::favours_fewer);
    if ((needs_nothing || may_be_too_large) && least_ != start_) {
      advice_.is_exhaustive &= search_.find_cheapest(least_, start_);
      floor_ = least_;
    }
    // Looking around may turn up a better answer, which needs a look of its own.
    const Candidate* seen = nullptr;
    do {
      seen = search_.best();
      look_around();
    } while (seen != search_.best());

    if (seen != nullptr && !needs_nothing) advice_.answer = *seen;
    if (needs_nothing && seen->counts != start_) advice_.fewer = *seen;
    if (advice_.answer && has_figures()) try_more_load();
    find_reversals();
    advice_.trials = search_.tried().size();
    return std::move(advice_);
  }

 private:
  bool has_figures() const { return !options_.targets.empty(); }

  Counts within_bounds(Counts counts) const {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = std::min(counts[i], most_[i]);
    return counts;
  }

  std::vector<Counts> points_of_curve(const Candidate* best) const {
    if (!has_figures()) return {};
    Counts goal = best == nullptr ? most_ : best->counts;
    if (goal == floor_) {
      for (Amount& count : goal) count += kStepsAbove / 2;
    }
    std::vector<Counts> points;
    for (const double share : best ? std::span<const double>(kAroundAnswer) : kUpToGreatest) {
      points.push_back(within_bounds(PurchaseSearch::between(floor_, goal, share)));
    }
    if (options_.present >= floor_.front()) {
      const Counts present = {*options_.present};
      points.insert(std::ranges::lower_bound(points, present), present);
    }
    points.erase(std::unique(points.begin(), points.end()), points.end());
    return points;
  }

  void look_around() {
    const Candidate* const best = search_.best();
    const std::vector<Counts> points = points_of_curve(best);
    std::vector<Counts> to_end = points;
    if (best != nullptr) {
      try_neighbours(best->counts);
      if (const Candidate* const next = dearest_below(*best)) to_end.push_back(next->counts);
    }
    search_.try_all(to_end, has_figures());

    advice_.curve.clear();
    for (const Counts& counts : points) {
      if (search_.tried().contains(counts)) advice_.curve.push_back(search_.tried().at(counts));
    }
    if (best == nullptr) return;
    const Candidate* const next = dearest_below(*best);
    advice_.next_cheaper = next == nullptr ? std::nullopt : std::optional(*next);
    advice_.setbacks.clear();
    for (const auto& [counts, candidate] : search_.tried()) {
      if (!candidate.passes && std::ranges::equal(best->counts, counts, std::less_equal())) {
        advice_.setbacks.push_back(candidate);
      }
    }
    std::ranges::stable_sort(advice_.setbacks, {}, &Candidate::price);
  }

  void try_neighbours(const Counts& centre) {
    const Amount above = std::max<Amount>(has_figures() ? kStepsAbove / std::ssize(centre) : 0, 2);
    std::vector<Counts> machines;
    for (std::size_t i = 0; i < centre.size(); ++i) {
      for (Amount step = -1; step <= above; ++step) {
        Counts counts = centre;
        counts[i] += step;
        if (counts[i] >= floor_[i] && counts[i] <= most_[i]) machines.push_back(std::move(counts));
      }
    }
    search_.try_all(machines);
  }

  const Candidate* dearest_below(const Candidate& best) const {
    const Candidate* dearest = nullptr;
    for (const auto& [counts, candidate] : search_.tried()) {
      if (candidate.passes || candidate.price >= best.price) continue;
      if (dearest == nullptr || search_.is_cheaper(dearest->counts, counts)) dearest = &candidate;
    }
    return dearest;
  }

  void try_more_load() {
    std::vector<Probe> probes;
    for (const double load : kLoads) {
      probes.push_back({advice_.fewer.value_or(*advice_.answer).counts, true, load});
    }
    for (Candidate& candidate : search_.run(probes)) {
      advice_.loads.emplace_back(kLoads[advice_.loads.size()], std::move(candidate));
    }
  }

  void find_reversals() {
    const std::vector<Candidate>& curve = advice_.curve;
    for (std::size_t figure = 0; figure < options_.targets.size(); ++figure) {
      // A machine that refuses jobs has NaN, which compares with nothing.
      const auto at = [&](const Candidate& one) {
        return one.figures.empty() ? std::nan("") : one.figures[figure];
      };
      const Target& target = options_.targets[figure];
      const double trend = target.is_upper_bound == target.favours_fewer() ? 1 : -1;
      for (std::size_t i = 1; i < curve.size(); ++i) {
        if (trend * (at(curve[i - 1]) - at(curve[i])) > kNoticeable * at(curve[i - 1])) {
          advice_.reversals.emplace_back(figure, i);
        }
      }
    }
  }

  const AdviceOptions& options_;
  PurchaseSearch search_;
  Counts least_;
  Counts most_;
  /// The machine from which buying starts, and the least of the last search.
  Counts start_;
  Counts floor_;
  Advice advice_;
};

}  // namespace

Advice advise(const std::vector<Offering>& offers, const PurchaseSearch::Judge& judge,
              const AdviceOptions& options) {
  return Adviser(offers, judge, options).run();
}

}  // namespace rq
