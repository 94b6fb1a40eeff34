// What to buy, and how far to trust that: the search's answer, its neighbours and the curve.
#pragma once

#include <utility>

#include "sim/purchase_search.hpp"
#include "sim/targets.hpp"

namespace rq {

struct Advice {
  /// The cheapest that was found to pass. It takes nodes away only if no purchase was found.
  std::optional<Candidate> answer = {};
  /// Every cheaper machine, or without an answer every machine, was tried.
  bool is_exhaustive = false;
  std::size_t trials = 0;
  /// The dearest of those tried that cost less.
  std::optional<Candidate> next_cheaper = {};
  /// If nothing need be added: the cheapest that was found to pass with nodes taken away.
  std::optional<Candidate> fewer = {};
  /// By price. Each has all that the one before has.
  std::vector<Candidate> curve = {};
  /// Those that fail although they have all that the answer has, the cheapest first.
  std::vector<Candidate> setbacks = {};
  /// The steps of the curve on which a figure goes the wrong way, as a figure's index and the later
  /// point's.
  std::vector<std::pair<std::size_t, std::size_t>> reversals = {};
  /// The answer when jobs arrive so many times as fast.
  std::vector<std::pair<double, Candidate>> loads = {};
};

struct AdviceOptions {
  SearchOptions search = {};
  /// If the one offer's count is of the whole machine, and not of what is added: what that has now.
  std::optional<Amount> present = {};
  /// Those of which trials give the figures. With any, trials also have a load that can be raised.
  std::span<const Target> targets = {};
};

Advice advise(const std::vector<Offering>& offers, const PurchaseSearch::Judge& judge,
              const AdviceOptions& options);

}  // namespace rq
