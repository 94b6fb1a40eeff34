// Finds the nodes, children and portions of an R in the graph.
#include <fmt/core.h>

#include <utility>

#include "flux/rv1.hpp"

namespace rq {
namespace {

class Rv1ClaimReader {
 public:
  Rv1ClaimReader(const Input& input, const Graph& graph, PathIndex& paths)
      : input_(input), graph_(graph), paths_(paths), document_(input) {}

  std::vector<Claim> read() && {
    // A rank means the node that has it in the first subsystem where one does.
    for (SubsystemId s = 0; s < graph_.subsystem_count(); ++s) {
      std::unordered_map<std::int64_t, VertexId> found;
      if (graph_.root(s) != kNoVertex) find_nodes(s, graph_.root(s), found);
      nodes_.merge(found);
      if (std::cmp_equal(nodes_.size(), document_.ranks.size())) break;
    }
    check_ranks_and_hosts();
    for (const Rv1Document::Portion& portion : document_.portions) claim_portion(portion);
    for (const Rv1Document::Entry& entry : document_.entries) {
      entry.ranks.for_each([&](std::int64_t rank) { claim_node(nodes_.at(rank), entry); });
    }
    return std::move(claims_);
  }

 private:
  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const {
    throw input_.error_at(offset, cause);
  }

  /// Calls `visit` for each child once, though the child may have several parents.
  template <typename Visit>
  void for_own_children(SubsystemId s, VertexId parent, Visit visit) const {
    paths_.children(s).for_each(parent, [&](VertexId child) {
      if (graph_.parent(s, child) == parent) visit(child);
    });
  }

  /// Looks no deeper than the nodes, which are few among the vertices.
  void find_nodes(SubsystemId s, VertexId v,
                  std::unordered_map<std::int64_t, VertexId>& found) const {
    if (graph_.type(v) != kNode && graph_.type(v) != kStorageNode) {
      for_own_children(s, v, [&](VertexId child) { find_nodes(s, child, found); });
    } else if (document_.ranks.contains(graph_.rank(v))) {
      const auto [known, is_first] = found.emplace(graph_.rank(v), v);
      if (is_first) return;
      throw Error(input_.name, 0,
                  fmt::format("rank {} is ambiguous: both {} and {} have it", graph_.rank(v),
                              graph_.name(known->second), graph_.name(v)));
    }
  }

  void check_ranks_and_hosts() const {
    // This stops at the first unknown rank, so a huge idset is never expanded.
    for (const Rv1Document::Entry& entry : document_.entries) {
      entry.ranks.for_each([&](std::int64_t rank) {
        if (!nodes_.contains(rank)) fail(entry.offset, fmt::format("no node has rank {}", rank));
      });
    }
    if (!document_.hosts) return;
    const std::vector<std::string> hosts = document_.hosts->first(nodes_.size());
    auto host = hosts.begin();
    document_.ranks.for_each([&](std::int64_t rank) {
      const std::string name = graph_.name(nodes_.at(rank));
      if (name != *host) {
        const auto entry = std::ranges::find_if(
            document_.entries, [&](const auto& e) { return e.ranks.contains(rank); });
        fail(entry->offset,
             fmt::format("rank {} is {} in 'nodelist' but {} in the graph", rank, *host, name));
      }
      ++host;
    });
  }

  void claim_portion(const Rv1Document::Portion& portion) {
    std::vector<VertexId> found = paths_.find(portion.path);
    if (found.size() > 1) {
      std::erase_if(found, [&](VertexId v) { return graph_.serial(v) != portion.serial; });
    }
    const auto refuse = [&](std::string_view cause) {
      fail(portion.offset, fmt::format("{} {}", portion.path, cause));
    };
    if (found.empty()) refuse("is not in the graph");
    const Kind& kind = graph_.kind(found.front());
    if (portion.amount > kind.size) refuse(fmt::format("has only {} units", kind.size));
    if (portion.amount < kind.size && !kind.divisible) refuse("is not divisible");
    if (!portions_.emplace(found.front(), portion.amount).second) refuse("is named twice");
    claims_.push_back({found.front(), portion.amount, true});
  }

  void collect_below(SubsystemId s, VertexId v, std::vector<VertexId>& below) const {
    for_own_children(s, v, [&](VertexId child) {
      collect_below(s, child, below);
      below.push_back(child);
    });
  }

  void claim_node(VertexId node, const Rv1Document::Entry& entry) {
    SubsystemId home = 0;
    while (home + 1 < graph_.subsystem_count() && !paths_.children(home).any(node)) ++home;
    std::vector<VertexId> below;
    collect_below(home, node, below);
    std::vector<bool> named(below.size());
    for (const auto& children : entry.children) mark_named(node, children, below, named);

    bool whole = true;
    for (std::size_t i = 0; i < below.size() && whole; ++i) {
      const auto portion = portions_.find(below[i]);
      whole = portion != portions_.end() ? portion->second == graph_.kind(below[i]).size
                                         : named[i] || paths_.children(home).any(below[i]);
    }
    below.push_back(node);
    named.push_back(false);
    for (std::size_t i = 0; i < below.size(); ++i) {
      const bool exclusive = whole || named[i];
      if ((exclusive || below[i] == node) && !portions_.contains(below[i])) {
        claims_.push_back({below[i], graph_.kind(below[i]).size, exclusive});
      }
    }
  }

  void mark_named(VertexId node, const Rv1Document::NamedSet& children,
                  const std::vector<VertexId>& below, std::vector<bool>& named) const {
    const std::optional<TypeId> type = graph_.find_type(children.name);
    Idset found;
    for (std::size_t i = 0; i < below.size(); ++i) {
      const std::int64_t id = graph_.id(below[i]);
      if (graph_.type(below[i]) != type || !children.ids.contains(id)) continue;
      if (found.contains(id)) {
        fail(children.offset,
             fmt::format("{} has more than one {} with id {}; only JGF can tell them apart",
                         graph_.name(node), children.name, id));
      }
      found.insert(id);
      named[i] = true;
    }
    if (found == children.ids) return;
    children.ids.for_each([&](std::int64_t id) {
      if (found.contains(id)) return;
      fail(children.offset, fmt::format("{} has no {} {}", graph_.name(node), children.name, id));
    });
  }

  const Input& input_;
  const Graph& graph_;
  PathIndex& paths_;
  const Rv1Document document_;
  /// The node of each rank.
  std::unordered_map<std::int64_t, VertexId> nodes_;
  std::unordered_map<VertexId, Amount> portions_;
  std::vector<Claim> claims_;
};

}  // namespace

std::vector<Claim> read_rv1_claims(const Input& input, const Graph& graph, PathIndex& paths) {
  return Rv1ClaimReader(input, graph, paths).read();
}

}  // namespace rq
