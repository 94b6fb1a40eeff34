// What to buy, and how far to trust that: the search's answer, its neighbours and the curve.
#pragma once

#include <utility>

#include "sim/purchase_search.hpp"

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
  /// The steps of the curve that go against its trend, as a figure's index and the later point's.
  std::vector<std::pair<std::size_t, std::size_t>> reversals = {};
  /// The answer when jobs arrive so many times as fast.
  std::vector<std::pair<double, Candidate>> loads = {};
};

struct AdviceOptions {
  SearchOptions search = {};
  /// The machine as it is.
  Counts present = {};
  /// Counts are of the whole machine, and not of what is added to it.
  bool is_absolute = false;
  /// Trials have figures, and a load that can be raised.
  bool has_figures = true;
  /// A smaller machine may pass where every larger one fails.
  bool may_want_fewer = false;
};

Advice advise(const std::vector<Offering>& offers, const PurchaseSearch::Judge& judge,
              const AdviceOptions& options);

}  // namespace rq
