// What the two halves of the exhaustive matcher share.

#pragma once

#include <algorithm>
#include <span>

#include "t/match/exhaustive.hpp"

namespace rq::model {

struct Take {
  VertexId vertex;
  Amount amount;
  bool exclusive;
  bool whole;
};
using Takes = std::vector<Take>;

__extension__ using Score = __int128;

struct Offer {
  Amount units = 1;
  Score score = 1;
  /// For `locality`: the scores of the first and the last vertex of this type that it takes.
  TypeId type = 0;
  Score first = 0;
  Score last = 0;
  /// It is one divisible pool, of which any part may be taken.
  bool divisible = false;
  Takes takes = {};
};
using Offers = std::vector<Offer>;

using Stock = std::map<TypeId, Amount>;

/// So many units of an entry.
struct Demand {
  const Want* want;
  Amount units;
};

template <typename Item>
void append(std::vector<Item>& to, const std::vector<Item>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline Amount units_of(const Offers& offers) {
  Amount units = 0;
  for (const Offer& offer : offers) units += offer.units;
  return units;
}

inline Takes takes_of(const Offers& offers) {
  Takes takes;
  for (const Offer& offer : offers) append(takes, offer.takes);
  return takes;
}

inline Offer slot_of(const Offers& members) {
  Offer slot{1, 1, members[0].type, members[0].first, members[0].last, false, takes_of(members)};
  for (const Offer& member : members) {
    slot.score += member.score;
    if (member.type != slot.type) continue;
    slot.first = std::min(slot.first, member.first);
    slot.last = std::max(slot.last, member.last);
  }
  return slot;
}

class Search {
 public:
  Search(const Question& question, const Wants& wants);
  Finding run(Wants wants);

 private:
  /// Keeps what is added to it from being offered again, for as long as it lives.
  class Aside {
   public:
    explicit Aside(Search& search) : aside_(search.aside_), start_(aside_.size()) {}
    ~Aside() { aside_.resize(start_); }
    void add(const Takes& takes) { append(aside_, takes); }

   private:
    Takes& aside_;
    std::size_t start_;
  };

  // Scores and order.
  std::int64_t score(VertexId v) const;
  Amount least_units(const Wants& wants, TypeId type) const;
  Score load_score(VertexId node, const Wants& wants, Amount times = 1) const;
  Amount units_left_at_start(VertexId v, VertexId node) const;
  void rank(Offers& offers, bool are_members = false) const;
  std::vector<VertexId> children_as_tried(VertexId v) const;
  bool has_enough(const Offers& offers, const Want& want) const;

  // Offers.
  Amount units_left(VertexId v) const;
  bool is_closed(VertexId v) const;
  bool is_aside_below(VertexId top) const;
  std::optional<Offer> offer_of(VertexId v, const Want& want);
  Offers gather(VertexId v, const Want& want, Amount bundles_wanted = 1);

  // Granting.
  void put_runs_first(Offers& ranked, Amount units) const;
  static Offers cut(Offers& ranked, Amount units);
  std::optional<Takes> grant(Offers offers, const Want& want);
  std::optional<Takes> grant_entry(VertexId v, const Want& want);
  std::optional<Takes> grant_slots(VertexId holder, Want slot);
  template <typename Grant>
  std::optional<Takes> grant_in_turn(const Wants& wants, Grant grant_one);
  std::optional<Takes> grant_with(VertexId v, const Wants& wants);

  // Slots.
  bool looks_through(VertexId holder, const Want& slot) const;
  Offers slots_at(VertexId holder, const Want& slot);
  Offers slots_cut(VertexId holder, const Want& slot, const Takes& drawn);

  // Levels left out.
  std::vector<VertexId> subtrees(VertexId v, TypeId type) const;
  Amount free_below(VertexId v, const Want& want);
  std::optional<Offers> look_through(VertexId v, const std::vector<Demand>& demands,
                                     bool are_members = false);
  Offers slots_through(VertexId holder, const Want& slot, const Takes& drawn);

  // The flexible traverser.
  bool are_shapes(const Wants& wants) const;
  Offers pack(VertexId holder, std::span<const Want> shapes, Stock stock);
  Stock stock_for(VertexId holder, const Wants& shapes);
  Amount units_taken(VertexId holder, const Want& member);

  // Auxiliary subsystems.
  std::optional<Takes> draw(VertexId v, const Want& want) const;
  bool is_overdrawn(const Takes& takes, const Takes& latest) const;
  void drop_overdrawn(Offers& ranked) const;

  // The way down to the top entries.
  bool is_holder(VertexId v, const Want& slot) const;
  std::vector<Offers> pass(const std::vector<VertexId>& siblings, const Wants& wants);
  std::optional<Takes> grant_at_root(const Wants& wants);
  Holding holding_of(const Takes& takes) const;

  const Question& question_;
  const World& world_;
  const Graph& graph_;
  const Ranking& ranking_;
  bool stops_early_;
  Takes aside_;
  bool was_blocked_ = false;
};

}  // namespace rq::model
