// A placement as bit masks over the tree, and the ways to count, list and compare what it holds.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "graph/listing.hpp"
#include "graph/tree.hpp"
#include "request/tag.hpp"

namespace rq {

/// A placement's vertices in one word.
struct Cut {
  WordId word;
  /// Some vertex above is exclusive, and closes these without their being booked.
  bool covered;
  Mask shown;
  Mask exclusive;

  bool operator==(const Cut&) const = default;
};

/// Part of a divisible pool. Its bit is shown but not exclusive.
struct Share {
  Place place;
  Amount amount;

  bool operator==(const Share&) const = default;
};

/// What one entry of a request got: one vertex or one slot, and what the entries in its `with` got
/// of that.
struct Grant {
  /// The entry's number in its request, depth first from 1.
  std::uint16_t entry;
  /// A slot is one unit of kNoVertex.
  Claim claim;
  std::vector<Grant> with = {};
  /// Of a task's slot.
  TagPtr tag = {};

  bool operator==(const Grant&) const = default;
};

/// Grants that do not change, and that copies of a placement therefore share.
class Grants {
 public:
  Grants() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the vector.
  Grants(std::vector<Grant> grants)
      : grants_(grants.empty() ? nullptr
                               : std::make_shared<const std::vector<Grant>>(std::move(grants))) {}

  const Grant* begin() const { return grants_ ? grants_->data() : nullptr; }
  const Grant* end() const { return grants_ ? grants_->data() + grants_->size() : nullptr; }
  bool empty() const { return !grants_; }
  std::size_t size() const { return end() - begin(); }
  std::vector<Grant> copy() const { return {begin(), end()}; }
  bool operator==(const Grants& other) const { return std::ranges::equal(*this, other); }

 private:
  std::shared_ptr<const std::vector<Grant>> grants_;
};

/// Visits each grant before those within it.
template <typename Visit>
void for_each_grant(std::span<const Grant> grants, const Visit& visit) {
  for (const Grant& grant : grants) {
    visit(grant);
    for_each_grant(grant.with, visit);
  }
}

/// The `node` that the grant's first vertex lies in, or is. kNoVertex if there is none.
VertexId node_of(const Tree& tree, const Grant& grant);

/// Which resources a job has: a plain value, valid for one Tree.
struct Placement {
  /// By rising word, which is depth-first order.
  std::vector<Cut> cuts;
  /// By rising place.
  std::vector<Share> shares;
  /// Vertices of the tree that are held shared only because of what lies below them in another
  /// subsystem. Every other shared hold is implied by an exclusive one.
  std::vector<Place> touched;
  /// The other places of vertices that have several: those closed (with no amount), and pools.
  std::vector<Share> echoes;
  /// Of the top entries, if the request was itemized.
  Grants grants = {};
  /// Of all its tasks, if it has no grants.
  TagPtr tag = {};

  bool empty() const { return cuts.empty(); }
  /// Null if nothing in the word is shown.
  const Cut* cut_in(WordId word) const;
  /// Whether the vertex, or one above it, is held exclusively.
  bool closes(const Tree& tree, Place place) const;
  /// Whether the vertex is shown, or is closed by one above it.
  bool reaches(const Tree& tree, Place place) const;
  bool takes_children_of(const Branch& branch) const;
  /// 0 if no part of the pool is held.
  Amount share_at(Place place) const;

  bool operator==(const Placement&) const = default;
};

/// Calls `count(parent, type, units)` for everything held exclusively or by the unit.
template <typename Count>
void for_each_amount(const Tree& tree, const Placement& placement, Count count) {
  for (const Cut& cut : placement.cuts) {
    for (Mask rest = cut.exclusive; rest != 0;) {
      const Run& run = tree.run_at({cut.word, lowest_bit(rest)});
      count(tree.word(cut.word).parent, run.type, run.size * count_bits(rest & run.mask));
      rest &= ~run.mask;
    }
  }
  for (const Share& share : placement.shares) {
    count(tree.parent_of(share.place), tree.run_at(share.place).type, share.amount);
  }
}

/// The units held, indexed by type.
std::vector<Amount> units_by_type(const Tree& tree, const Placement& placement);

/// The nodes that it holds all or part of, in graph order.
std::vector<VertexId> nodes_of(const Tree& tree, const Placement& placement);
/// What is held exclusively or by the unit, in terms that outlive the tree.
std::vector<Claim> claims_of(const Tree& tree, const Placement& placement);

/// Calls `visit(word, mask)` for the vertices that a placement denies to other jobs: those that it
/// holds exclusively and everything below them, whether it asked for that or not.
template <typename Visit>
void for_each_closed(const Tree& tree, const Placement& placement, Visit visit) {
  for (const Cut& cut : placement.cuts) {
    if (cut.covered || cut.exclusive == 0) continue;
    visit(cut.word, cut.exclusive);
    for (const unsigned bit : Bits{cut.exclusive & tree.word(cut.word).branches}) {
      const Branch& branch = tree.branch(tree.branch_at({cut.word, bit}));
      for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
        visit(w, tree.word(w).all);
      }
    }
  }
}

/// By type: what is closed, the parts of pools, and each vertex that is shared on the way to them.
std::vector<Amount> units_taken(const Tree& tree, const Placement& placement);

}  // namespace rq
