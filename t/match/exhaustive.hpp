// The exhaustive matcher: the manual's rules, followed word for word with no thought of speed.
// It shares no code with src/match.

#pragma once

#include <optional>
#include <vector>

#include "request/request.hpp"
#include "t/match/world.hpp"

namespace rq::model {

/// A row of the manual's table of policies.
struct Ranking {
  bool highest = false;
  bool node_centric = false;
  bool whole_nodes = false;
  bool stops_early = false;
  bool variation = false;
  bool locality = false;
  /// The N of `best:N`.
  std::size_t sample = 0;
  bool packs = false;
  bool spreads = false;

  bool is_by_load() const { return packs || spreads; }
};

/// An entry of a request, with what it inherits spelled out.
struct Want {
  /// Of no meaning for a slot.
  TypeId type = 0;
  bool is_slot = false;
  /// In the unit of the pools.
  Count count = Count(1);
  bool exclusive = false;
  /// It says `exclusive: true`, and so takes everything below it.
  bool whole = false;
  std::optional<Idset> ids = {};
  /// The auxiliary subsystem that its type exists in, if it is drawn from one.
  std::optional<SubsystemId> drawn_from = {};
  /// A pod: a slot that any node holds, and nothing else.
  bool on_one_node = false;
  /// Of a pod's own; may be null.
  const NodeFilter* constraint = nullptr;
  /// As Entry::number.
  std::uint16_t number = 0;
  std::vector<Want> with = {};
};
using Wants = std::vector<Want>;

/// The two liberties that are taken with a request that does not fit the empty machine.
struct PlanVariant {
  bool shares_ranges = false;
  bool nodes_hold = false;
};

/// One try at placing a request.
struct Question {
  const World& world;
  const Ranking& ranking;
  bool flexible;
  /// May be null.
  const NodeFilter* constraint;
  Window window;
  PlanVariant reading;

  /// Whether nothing at or below the vertex is offered.
  bool is_closed(VertexId v) const;
};

struct Finding {
  std::optional<Holding> holding;
  /// Entries side by side got in each other's way. The manual allows any placement then.
  bool was_blocked = false;
};

Finding search(const Question& question, const Wants& wants);

/// Whether any entry is drawn from an auxiliary subsystem.
bool draws(const Wants& wants);

/// Whether two entries of the list, or members of its slots, want one type, or two are slots.
bool are_side_by_side(const Wants& wants, bool flexible);

}  // namespace rq::model
