// Finds the vertices of a JGF file in the graph, and checks that they agree.
#include <fmt/core.h>

#include "flux/jgf.hpp"
#include "flux/jgf_document.hpp"

namespace rq {
namespace {

class JgfClaimReader {
 public:
  JgfClaimReader(const Input& input, const Graph& graph, PathIndex& paths)
      : input_(input), graph_(graph), paths_(paths), document_(input, kNoVertex - 1) {}

  std::vector<Claim> read(bool shorthand) {
    std::vector<bool> has_edges(file().size());
    for (const JgfDocument::Edge& edge : document_.edges) has_edges[edge.source] = true;
    std::vector<Claim> claims;
    claims.reserve(file().size());
    for (VertexId v = 0; v < file().size(); ++v) {
      const VertexId known = find(v);
      check(v, known);
      const bool exclusive = document_.vertices[v].exclusive;
      claims.push_back({known, file().kind(v).size, exclusive,
                        shorthand && exclusive && !has_edges[v] && has_children(known)});
    }
    return claims;
  }

 private:
  const Graph& file() const { return document_.graph; }

  [[noreturn]] void fail(VertexId v, std::string_view cause) const {
    const auto paths = document_.paths_of(v);
    const std::string name = paths.empty() ? file().name(v) : std::string(paths.front().text);
    throw input_.error_at(document_.vertices[v].offset, fmt::format("{} {}", name, cause));
  }

  /// By path and rank. Among siblings that share both, the serial decides, or else their order.
  VertexId find(VertexId v) {
    const char* fault = "is not in the graph";
    for (const JgfDocument::Path& path : document_.paths_of(v)) {
      const auto subsystem = graph_.find_subsystem(file().subsystem_name(path.subsystem));
      if (!subsystem) continue;
      VertexId found = kNoVertex;
      for (const VertexId known : paths_.find(*subsystem, path.text)) {
        if (graph_.rank(known) != file().rank(v)) {
          fault = "has another rank in the graph";
        } else if (claimed_.contains(known)) {
          fault = "is named twice";
        } else if (found == kNoVertex || graph_.serial(known) == file().serial(v)) {
          found = known;
        }
      }
      if (found != kNoVertex) return *claimed_.insert(found).first;
    }
    fail(v, fault);
  }

  void check(VertexId v, VertexId known) const {
    const auto compare = [&](std::string_view key, const auto& here, const auto& there) {
      if (here == there) return;
      fail(v, fmt::format("has {} {} here but {} in the graph", key, here, there));
    };
    const Kind& said = file().kind(v);
    const Kind& kind = graph_.kind(known);
    compare("type", file().type_name(said.type), graph_.type_name(kind.type));
    compare("basename", said.basename, kind.basename);
    compare("id", file().id(v), graph_.id(known));
    compare("name", file().name(v), graph_.name(known));
    const bool is_part = kind.divisible && said.size > 0 && said.size < kind.size;
    if (!is_part) compare("size", said.size, kind.size);
  }

  bool has_children(VertexId known) const {
    for (SubsystemId s = 0; s < graph_.subsystem_count(); ++s) {
      if (paths_.children(s).any(known)) return true;
    }
    return false;
  }

  const Input& input_;
  const Graph& graph_;
  PathIndex& paths_;
  JgfDocument document_;
  std::unordered_set<VertexId> claimed_;
};

}  // namespace

std::vector<Claim> read_jgf_claims(const Input& input, const Graph& graph, PathIndex& paths,
                                   bool shorthand) {
  return JgfClaimReader(input, graph, paths).read(shorthand);
}

}  // namespace rq
