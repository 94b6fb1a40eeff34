#include "sim/purchase_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "sim/threads.hpp"

namespace rq {
namespace {

/// Machines tried together. It is fixed, so that the answer is the same on any number of threads.
constexpr std::size_t kBatch = 16;

Amount steps_between(const Counts& from, const Counts& to) {
  Amount steps = 0;
  for (std::size_t i = 0; i < from.size(); ++i) steps = std::max(steps, to[i] - from[i]);
  return steps;
}

/// The greatest number up to `most` that passes a test which holds up to some point, or 0.
Amount last_that(Amount most, const std::function<bool(Amount)>& holds) {
  Amount least = 0;
  while (least < most) {
    const Amount middle = most - (most - least) / 2;
    holds(middle) ? least = middle : most = middle - 1;
  }
  return least;
}

}  // namespace

PurchaseSearch::PurchaseSearch(std::vector<Offering> offers, Judge judge, SearchOptions options)
    : offers_(std::move(offers)), judge_(std::move(judge)), options_(std::move(options)) {}

double PurchaseSearch::price_of(const Counts& counts) const {
  double price = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    price += offers_[i].price * static_cast<double>(counts[i]);
  }
  // Three at 0.1 cost as much as one at 0.3.
  return std::round(price * 1e6) / 1e6;
}

bool PurchaseSearch::is_cheaper(const Counts& a, const Counts& b) const {
  const auto nodes = [](const Counts& one) { return std::reduce(one.begin(), one.end()); };
  return std::forward_as_tuple(price_of(a), nodes(a), b) <
         std::forward_as_tuple(price_of(b), nodes(b), a);
}

Counts PurchaseSearch::between(const Counts& from, const Counts& to, double share) {
  Counts counts = from;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    counts[i] += std::llround(static_cast<double>(to[i] - from[i]) * share);
  }
  return counts;
}

std::vector<Candidate> PurchaseSearch::run(std::span<const Probe> probes) {
  std::vector<std::optional<Candidate>> results(probes.size());
  std::atomic<std::size_t> done = 0;
  const auto tick = [&] {
    if (options_.progress) options_.progress(runs_ + done, best_);
  };
  run_on_threads(
      probes.size(), options_.threads,
      [&](std::size_t i) {
        if (options_.is_interrupted()) return;
        Candidate candidate = judge_(probes[i]);
        if (!options_.is_interrupted()) results[i] = std::move(candidate);
        ++done;
      },
      tick);
  tick();
  runs_ += done;
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < probes.size() && results[i]; ++i) {
    candidates.push_back(std::move(*results[i]));
    candidates.back().counts = probes[i].counts;
    candidates.back().price = price_of(probes[i].counts);
  }
  return candidates;
}

void PurchaseSearch::try_all(std::span<const Counts> machines, bool to_end) {
  std::vector<Probe> probes;
  for (const Counts& counts : std::set(machines.begin(), machines.end())) {
    const auto known = tried_.find(counts);
    if (known == tried_.end() || (to_end && known->second.figures.empty())) {
      probes.push_back({counts, to_end});
    }
  }
  for (const Candidate& candidate : run(probes)) tried_[candidate.counts] = candidate;
  for (const Counts& counts : machines) {
    const auto known = tried_.find(counts);
    if (known != tried_.end() && known->second.passes && would_do(counts)) best_ = &known->second;
  }
}

bool PurchaseSearch::would_do(const Counts& counts) const {
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] < least_[i] || counts[i] > most_[i]) return false;
  }
  if (options_.budget && price_of(counts) > *options_.budget) return false;
  return best_ == nullptr || is_cheaper(counts, best_->counts);
}

std::size_t PurchaseSearch::trials_left() const {
  return options_.is_interrupted() ? 0 : options_.trials - std::min(tried_.size(), options_.trials);
}

bool PurchaseSearch::improve(std::vector<Counts> machines) {
  std::erase_if(machines, [&](const Counts& counts) { return !would_do(counts); });
  const Candidate* const before = best_;
  try_all(machines);
  return best_ != before;
}

/// Raises each offer by itself, and all together, until one passes.
void PurchaseSearch::climb() {
  const std::size_t rays = offers_.size() + (offers_.size() > 1 ? 1 : 0);
  const auto on_ray = [&](std::size_t ray, Amount steps) {
    Counts counts = least_;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (ray == i || ray == counts.size()) counts[i] = std::min(least_[i] + steps, most_[i]);
    }
    return counts;
  };
  const Amount furthest = steps_between(least_, most_);
  for (Amount reach = 1 + furthest / 256; best_ == nullptr && !options_.is_interrupted();
       reach *= 4) {
    std::vector<Counts> machines;
    for (std::size_t ray = 0; ray < rays; ++ray) {
      const Amount last = last_that(furthest, [&](Amount n) { return would_do(on_ray(ray, n)); });
      machines.push_back(on_ray(ray, std::min(reach, last)));
      if (rays == 1) machines.push_back(on_ray(ray, std::min(2 * reach, last)));
    }
    improve(std::move(machines));
    if (reach >= furthest) break;
  }
}

/// On the line from the least machine to the best, at two points a round.
void PurchaseSearch::bisect() {
  const Counts top = best_->counts;
  const Amount steps = steps_between(least_, top);
  const auto at = [&](Amount step) {
    return between(least_, top, static_cast<double>(step) / static_cast<double>(steps));
  };
  for (Amount low = 0, high = steps; high - low > 1 && !options_.is_interrupted();) {
    const Amount third = std::max<Amount>((high - low) / 3, 1);
    const Amount first = low + third;
    const Amount second = high - third;
    improve({at(first), at(second)});
    if (best_->counts == at(first)) {
      high = first;
    } else if (best_->counts == at(second)) {
      std::tie(low, high) = std::pair(first, second);
    } else {
      low = second;
    }
  }
}

/// Gives up a part of one offer, for as much of another as leaves the machine cheaper.
bool PurchaseSearch::trade() {
  const Counts from = best_->counts;
  std::vector<Counts> machines;
  for (std::size_t sold = 0; sold < from.size(); ++sold) {
    for (Amount part = from[sold] - least_[sold]; part > 0; part /= 2) {
      for (std::size_t bought = 0; bought < from.size(); ++bought) {
        if (bought == sold) continue;
        const auto with = [&](Amount more) {
          Counts counts = from;
          counts[sold] -= part;
          counts[bought] += more;
          return counts;
        };
        const Counts counts = with(
            last_that(most_[bought] - from[bought], [&](Amount n) { return would_do(with(n)); }));
        if (!tried_.contains(counts) && machines.size() < trials_left()) machines.push_back(counts);
      }
    }
  }
  return improve(std::move(machines));
}

std::optional<std::vector<Counts>> PurchaseSearch::all_untried() const {
  std::vector<Counts> machines;
  // As an odometer turns. Adding to a machine that would not do never gives one that would.
  Counts counts = least_;
  for (std::size_t wheel = 0; wheel < counts.size();) {
    if (would_do(counts)) {
      if (!tried_.contains(counts)) machines.push_back(counts);
      if (machines.size() > trials_left()) return std::nullopt;
      ++counts[wheel = 0];
    } else {
      counts[wheel] = least_[wheel];
      if (++wheel < counts.size()) ++counts[wheel];
    }
  }
  std::ranges::sort(machines, [&](const Counts& a, const Counts& b) { return is_cheaper(a, b); });
  return machines;
}

/// Untried machines around the best, or above the least: most are near it, and some far.
std::vector<Counts> PurchaseSearch::scatter() {
  constexpr int kDraws = 20'000;
  const Counts& centre = best_ == nullptr ? least_ : best_->counts;
  const auto furthest = static_cast<double>(steps_between(least_, best_ ? centre : most_));
  const auto share = [&] { return static_cast<double>(random_() >> 11) * 0x1p-53; };
  std::set<Counts> machines;
  for (int draw = 0; draw < kDraws && machines.size() < std::min(kBatch, trials_left()); ++draw) {
    const double radius = std::pow(furthest + 1, share());
    Counts counts = centre;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      counts[i] = std::clamp<Amount>(counts[i] + std::llround(radius * (2 * share() - 1)),
                                     least_[i], most_[i]);
    }
    if (would_do(counts) && !tried_.contains(counts)) machines.insert(std::move(counts));
  }
  return {machines.begin(), machines.end()};
}

bool PurchaseSearch::find_cheapest(Counts least, Counts most) {
  least_ = std::move(least);
  most_ = std::move(most);
  best_ = nullptr;
  for (const auto& [counts, candidate] : tried_) {
    if (candidate.passes && would_do(counts)) best_ = &candidate;
  }
  improve({least_});
  climb();
  for (const Candidate* bisected = nullptr; !options_.is_interrupted();) {
    if (best_ != bisected) bisect();
    bisected = best_;
    if (const std::optional<std::vector<Counts>> rest = all_untried()) {
      for (auto from = rest->begin(); from != rest->end();) {
        const auto to = from + std::min<std::ptrdiff_t>(kBatch, rest->end() - from);
        if (improve({std::exchange(from, to), to})) break;
      }
      return !options_.is_interrupted();
    }
    if (best_ != nullptr && trade()) continue;
    std::vector<Counts> machines = scatter();
    if (machines.empty()) break;
    improve(std::move(machines));
  }
  return false;
}

}  // namespace rq
