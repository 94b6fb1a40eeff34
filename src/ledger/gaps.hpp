// The free intervals of all the leaves of one type, counted by their starts and ends. Units in use
// over time cannot tell whether the same cores stay free for a whole window. These can, and there
// are only a few of them for each job, however large the machine is.
#pragma once

#include "ledger/holds.hpp"
#include "ledger/timetable.hpp"

namespace rq {

/// Only a leaf's own holds count. One that is down, or lies below a held vertex, seems free.
class Gaps {
 public:
  /// Whether the type's vertices are all undivided leaves of one size.
  static bool suits(const Tree& tree, TypeId type);

  Gaps(const Tree& tree, const Holds& holds, TypeId type, Time now);

  TypeId type() const { return type_; }

  /// Call it with -1 just before the booking is held, and with 1 just after it is released.
  void count(const Booking& booking, int sign);
  /// Forgets the gaps that are over. The holds that have ended by then must have been released.
  void advance_to(Time t);

  /// The first of the `starts` at which so many units are free for the duration, or else their end.
  /// Holds from `until` on do not count.
  Time first_start(Amount units, Window starts, Time duration, Time until) const;

 private:
  struct Gap {
    Time start;
    Time end;
    Amount leaves;
  };
  /// Some leaves of a word, and one end of their gaps.
  struct Edge {
    Time time;
    Mask leaves;
  };
  /// The same leaves in several words that share a timeline.
  struct Alike {
    WordId word;
    Mask leaves;
    Amount words;
  };

  Mask leaves_in(WordId word) const;
  void count(const Alike& alike, Window window, int sign);
  void add(Time start, Time end, Amount leaves);

  const Tree* tree_;
  const Holds* holds_;
  TypeId type_;
  Time now_;
  /// By start and end.
  std::vector<Gap> gaps_;

  std::vector<Alike> alikes_;
  std::vector<Edge> starts_;
  mutable std::vector<std::pair<Time, Amount>> closing_;
};

}  // namespace rq
