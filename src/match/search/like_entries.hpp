// What had nothing for a top entry has nothing for a later one that is like it, so such entries
// share what they learn. That rests on what the earlier ones have taken, and lasts for one pass.
#pragma once

#include <map>

#include "match/search/search.hpp"

namespace rq {

/// What one kind of entry has learnt.
class Lessons {
 public:
  /// The bounds for this pass, which begin as a copy of those that are `kept` between searches.
  Frontier& frontier(const Search& s, const Frontier& kept);

 private:
  friend class LikeEntries;

  /// As in Search.
  std::vector<Mask> failed_;
  std::optional<Frontier> frontier_;
  /// How much of what is taken the frontier knows of.
  std::size_t picks_seen_ = 0;
};

/// Under `pack`, what the request has put on a node, from that pick on, makes it a better one.
void raise_packed_nodes(const Search& s, Frontier& frontier, std::size_t first_pick);

/// One pass over sibling entries, in which nothing that is taken is given back.
class LikeEntries {
 public:
  explicit LikeEntries(Search& s) : s_(s) {}

  /// While it lives, a step that is not the first of its kind reads and adds to that kind's
  /// lessons.
  class Turn {
   public:
    Turn(LikeEntries& pass, const Step& step);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Search& s_;
    Search::Memory outer_;
  };

 private:
  Search& s_;
  /// By Step::first_alike.
  std::map<std::uint32_t, Lessons> lessons_;
};

}  // namespace rq
