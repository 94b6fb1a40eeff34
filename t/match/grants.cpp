#include "../t/match/grants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "t/match/describe.hpp"
#include "t/match/properties.hpp"

namespace rq::model {
namespace {

std::string describe_grants(const Graph& graph, std::span<const Grant> grants) {
  std::string text;
  for (const auto& [entry, claim, with, tag] : grants) {
    text += fmt::format(" {}:{}*{}", entry,
                        claim.vertex == kNoVertex ? "slot" : describe(graph, claim.vertex),
                        claim.amount);
    if (!with.empty()) text += " {" + describe_grants(graph, with) + " }";
  }
  return text;
}

class GrantChecker {
 public:
  GrantChecker(const Question& question, const Tree& tree)
      : question_(question), world_(question.world), graph_(world_.graph()), tree_(tree) {}

  /// `above` is the vertex that the entries lie below, or kNoVertex at the top.
  void check_list(const Wants& wants, std::span<const Grant> grants, VertexId above) const {
    std::vector<std::vector<Claim>> claims(wants.size());
    const bool are_shapes = question_.flexible && std::ranges::all_of(wants, &Want::is_slot);
    for (const Grant& grant : grants) {
      const auto want = std::ranges::find(wants, grant.entry, &Want::number);
      require(want != wants.end(), fmt::format("entry {} is out of place", grant.entry));
      claims[are_shapes ? 0 : want - wants.begin()].push_back(grant.claim);
      if (want->is_slot) {
        check_slot(*want, grant, above);
      } else {
        check_vertex(*want, grant, above);
      }
    }
    for (const Want& want : std::span(wants).first(are_shapes ? !wants.empty() : wants.size())) {
      require(has_allowed_count(want, claims[&want - wants.data()]),
              fmt::format("entry {} has a wrong count", want.number));
    }
  }

  Holding holding_of(std::span<const Grant> grants) const {
    Holding holding;
    std::set<VertexId> wholes;
    for_each_grant(grants, [&](const Grant& grant) {
      const auto [v, amount, exclusive, with_subtree] = grant.claim;
      if (v == kNoVertex) return;
      require(!exclusive || (holding[v] += amount) <= world_.size(v), "a unit is granted twice");
      if (with_subtree) wholes.insert(v);
      if (question_.ranking.whole_nodes) wholes.insert(world_.node_of(v));
    });
    wholes.erase(kNoVertex);
    for (const VertexId whole : wholes) {
      for (const VertexId v : world_.subtree(whole)) holding[v] = world_.size(v);
    }
    return holding;
  }

 private:
  void check_slot(const Want& want, const Grant& grant, VertexId above) const {
    require(grant.claim == Claim{kNoVertex, 1, false}, "a slot is not one unit of no vertex");
    if (!want.on_one_node) return check_list(want.with, grant.with, above);
    require(!grant.with.empty(), "a slot is empty");
    const VertexId node = node_of(tree_, grant);
    require(node != kNoVertex && graph_.type(node) == kNode && lies_below(node, above),
            "a slot is on no node, or on one out of place");
    require(want.constraint == nullptr || want.constraint->admits(graph_, node),
            "a slot is on a node that its filter refuses");
    check_list(want.with, grant.with, node);
  }

  void check_vertex(const Want& want, const Grant& grant, VertexId above) const {
    const VertexId v = grant.claim.vertex;
    require(v != kNoVertex && graph_.type(v) == want.type, "a grant is of the wrong type");
    require(!want.ids || want.ids->contains(graph_.id(v)), "a grant has the wrong id");
    require(want.drawn_from || lies_below(v, above), "a grant is not below the one that has it");
    require(grant.claim.exclusive || !want.exclusive, "a grant should be exclusive");
    require(graph_.kind(v).divisible || grant.claim.amount == world_.size(v), "a pool is cut");
    check_list(want.with, grant.with, v);
  }

  bool lies_below(VertexId v, VertexId above) const {
    do {
      v = world_.parent(v);
    } while (v != above && v != kNoVertex);
    return v == above;
  }

  bool has_allowed_count(const Want& want, const std::vector<Claim>& claims) const {
    // A draw is made in full at each level that has a pool.
    if (want.drawn_from) {
      return !claims.empty() &&
             std::ranges::count(claims, want.count.min(), &Claim::amount) == std::ssize(claims);
    }
    Amount units = 0;
    // A pool that cannot be cut may go beyond the count, but not by all of itself.
    Amount most_surplus = 0;
    for (const Claim& claim : claims) {
      units += claim.amount;
      if (want.is_slot || graph_.kind(claim.vertex).divisible) continue;
      most_surplus = std::max(most_surplus, claim.amount - 1);
    }
    const Amount count = want.count.largest_within(units);
    return count > 0 && units - count <= most_surplus;
  }

  const Question& question_;
  const World& world_;
  const Graph& graph_;
  const Tree& tree_;
};

}  // namespace

void check_grants(const Model& model, const Request& request, const Tree& tree,
                  std::span<const Grant> grants, const Holding& holding) {
  const Question question = model.question(model.world(), request, {});
  const GrantChecker checker(question, tree);
  std::string faults;
  for (const Wants& wants : model.alternatives(request)) {
    try {
      checker.check_list(wants, grants, kNoVertex);
      return require(checker.holding_of(grants) == holding, "they are not what is held");
    } catch (const std::logic_error& fault) {
      faults += fmt::format("; {}", fault.what());
    }
  }
  require(false, "the grants are" + describe_grants(tree.graph(), grants) + faults);
}

void check_shrinking(Engine& engine, const Model& model, const Request& request,
                     const Booking& booking) {
  Request least = request;
  std::vector<Entry*> entries;
  list_entries(least.resources, entries);
  for (Entry* const entry : entries) entry->count = Count(entry->count.min());
  const std::optional<Placement> part = engine.shrink(Query(least), booking.placement);
  require(part.has_value(), "it cannot shrink to its least counts");

  Holding held = job_of(engine, booking, model.world()).holding;
  const Holding kept = job_of(engine, {booking.window, *part}, model.world()).holding;
  for (const auto& [v, amount] : kept) require(amount <= held[v], "it has gained by shrinking");
  check_grants(model, least, engine.tree(), part->grants, kept);
}

}  // namespace rq::model
