// The free intervals of all the leaves of one type, counted by their starts and ends. Units in use
// over time cannot tell whether the same cores stay free for a whole window. These can, and there
// are only a few of them for each job, however large the machine is.
#pragma once

#include "ledger/holds.hpp"
#include "ledger/timetable.hpp"

namespace rq {

/// A leaf is busy while it, or a vertex above it, is held. One that is down seems free.
class Gaps {
 public:
  /// What is free throughout a window.
  struct Room {
    Amount leaves = 0;
    /// By upper word, some of the nodes that have none. Valid until the next call.
    std::span<const Mask> full_nodes = {};
    /// How many nodes are not among those.
    Amount other_nodes = 0;
  };

  /// Whether the type's vertices are all undivided leaves of one size.
  static bool suits(const Tree& tree, TypeId type);

  /// With nothing held.
  Gaps(const Tree& tree, TypeId type, Time now);

  TypeId type() const { return type_; }
  /// How many different ones it keeps.
  std::size_t size() const { return closed_.size() + endless_.size(); }

  /// `sign` is -1 for a booking that is about to join the holds, and 1 for one that has left them.
  void count(const Holds& holds, const Booking& booking, int sign);
  /// Forgets the gaps that are over. The holds that have ended by then must have been released.
  void advance_to(Time t);

  /// The first of the `starts` at which so many units are free for the duration, or else their end.
  Time first_start(Amount units, Window starts, Time duration) const;
  /// Whether so many could be had before the booking begins, and for as long, if it were released.
  bool may_start_before(const Holds& holds, Amount units, const Booking& booking) const;

  Room room_in(Window window) const;

 private:
  /// A set of nodes and some others: those in any of the rows, which are upper words modulo 64, at
  /// any of the bits.
  struct Region {
    Mask rows = 0;
    Mask bits = 0;

    void add(Region other) { *this = {rows | other.rows, bits | other.bits}; }
  };
  struct Gap {
    Time start;
    Time end;
    Amount leaves;
    /// It does not shrink as leaves are taken.
    Region region;
  };
  /// Some leaves of a word, and one end of their gaps.
  struct Edge {
    Time time;
    Mask leaves;
  };
  /// The same leaves in several words that share a timeline, and are open from above as long.
  struct Alike {
    WordId word;
    Mask leaves;
    Window open;
    Amount words;
    Region region;
  };
  /// A word's leaves of the type, and their node.
  struct Leaves {
    Mask mask = 0;
    Region region = {};
  };

  /// Widens the window each way, up to the nearest hold on a vertex above the word.
  Window open_around(const Holds& holds, WordId word, Window window) const;
  std::span<const Alike> alikes_of(const Holds& holds, const Booking& booking) const;
  /// Where the gaps begin that the leaves are in at `t`, or were in just before it.
  std::span<const Edge> starts_before(const Holds& holds, const Alike& alike, Time t) const;
  /// Adds to `own_` the gaps that the leaves are in during the window.
  void gather_around(const Holds& holds, const Alike& alike, Window window);
  void add(const Gap& gap);
  /// The closed gaps that are long enough.
  std::span<const Gap> lasting(Time duration) const;
  /// As `first_start`, with the `extra` gaps as well, which are by start.
  Time sweep(Amount leaves, Window starts, Time duration, std::span<const Gap> extra) const;
  Amount leaves_for(Amount units) const;
  /// Whether enough are free just before the booking begins, counting its own and every long gap.
  bool may_have_enough_before(const Holds& holds, Amount leaves, const Booking& booking) const;

  const Tree* tree_;
  TypeId type_;
  Time now_;
  /// Until a booking holds more than leaves, no word need look above itself.
  bool has_closed_branches_ = false;
  /// By start and end: those that a hold closes, and those that reach the horizon.
  std::vector<Gap> closed_;
  std::vector<Gap> endless_;
  /// Behind a backlog most gaps are too short, and many jobs in a row ask for one duration.
  mutable std::vector<Gap> lasting_;
  mutable std::optional<Time> lasting_for_;
  /// By word, and by upper word.
  std::vector<Leaves> leaves_;
  std::vector<Mask> nodes_;

  mutable std::vector<Alike> alikes_;
  mutable std::vector<Edge> starts_;
  mutable std::vector<Gap> own_;
  mutable std::vector<std::pair<Time, Amount>> closing_;
  mutable std::vector<Mask> full_nodes_;
};

}  // namespace rq
