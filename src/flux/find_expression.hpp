// The expressions of `find`: criteria joined by `and`, `or` and parentheses. As in Fluxion, the two
// operators bind equally and apply from left to right, and terms side by side are joined by `and`.
#pragma once

#include "base/hostlist.hpp"
#include "graph/graph.hpp"

namespace rq {

/// One KEY=VALUE of a `find` expression.
struct Criterion {
  enum class Kind : std::uint8_t {
    kUp,              ///< status=up
    kDown,            ///< status=down
    kAllocated,       ///< sched-now=allocated
    kFreeNow,         ///< sched-now=free
    kReserved,        ///< sched-future=reserved
    kFreeInFuture,    ///< sched-future=free
    kNames,           ///< names=HOSTLIST; see matches_name
    kProperty,        ///< property=NAME[=VALUE]; see matches_properties
    kFilter,          ///< agfilter=true
    kNoFilter,        ///< agfilter=false
    kJobAllocation,   ///< jobid-alloc=ID
    kJobReservation,  ///< jobid-reserved=ID
    kJobSpan,         ///< jobid-span=ID
    kJobTag,          ///< jobid-tag=ID
  };

  Kind kind = Kind::kUp;
  std::int64_t job = 0;
  Hostlist names = {};
  std::string property = {};
  std::optional<std::string> property_value = {};

  /// Both accept what was typed and, as Fluxion does, its lower case.
  bool matches_name(std::string_view name) const { return names.contains(name); }
  bool matches_properties(const Properties& properties) const;
};

class FindExpression {
 public:
  /// Throws an Error with the cause alone.
  static FindExpression parse(std::string_view text);

  /// Every criterion, in the order written.
  const std::vector<Criterion>& criteria() const { return criteria_; }

  /// `holds(const Criterion&)` gives the truth of one, and is asked only where it matters.
  template <class Holds>
  bool evaluate(const Holds& holds) const {
    return evaluate(terms_, holds);
  }

 private:
  class Parser;

  /// A criterion or, if `group` is not empty, the terms in a pair of parentheses.
  struct Term {
    bool follows_or = false;
    std::size_t criterion = 0;
    std::vector<Term> group = {};
  };

  template <class Holds>
  bool evaluate(const std::vector<Term>& terms, const Holds& holds) const {
    bool result = true;
    for (const Term& term : terms) {
      if (result == term.follows_or) continue;  // Neither `true or` nor `false and` can change.
      result = term.group.empty() ? holds(criteria_[term.criterion]) : evaluate(term.group, holds);
    }
    return result;
  }

  std::vector<Criterion> criteria_;
  std::vector<Term> terms_;
};

/// How a criterion can begin, for completion: "status=up", "names=" and so on.
std::vector<std::string> criterion_openings();

}  // namespace rq
