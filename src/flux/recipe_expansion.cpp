// Makes the vertices and edges that a recipe describes, a generation at a time.
#include <cstdlib>
#include <numeric>
#include <set>
#include <utility>

#include "flux/loading.hpp"
#include "flux/recipe_links.hpp"

namespace rq {
namespace {

/// Leaves room in 64 bits for the sums and products that number the children.
constexpr std::int64_t kMaxId = 100'000'000'000'000;
/// The id of a vertex whose name has no number.
constexpr std::int64_t kNoId = -1;
/// Whatever the option says, a rank must fit its 32 bits.
constexpr std::size_t kMostVertices = std::numeric_limits<std::int32_t>::max();

/// Effort is counted in steps, of which taking a MULTIPLY edge is one.
constexpr Amount kStepsPerAssociation = 256;
constexpr Amount kStepsPerVertex = 4;
constexpr Amount kFreeSteps = 1'000'000;

/// The instances of a recipe vertex that one edge has made or linked.
struct Generation {
  std::vector<VertexId> vertices;
  /// The `multi_scale` of each MULTIPLY edge on the way down to them.
  std::vector<Amount> scales;
};

/// Child `i` of parent `j` has the id `start + ((j mod period) * multi_scale + i) * stride`.
struct Numbering {
  std::int64_t start;
  std::int64_t stride;
  Amount period;
};

Numbering numbering_of(const RecipeEdge& edge, const Generation& parents) {
  if (edge.id_scope < 0) return {kNoId, 0, 1};
  if (edge.id_scope == 0) return {edge.id_start, 1, 1};
  const auto nearest = parents.scales.end() - std::min(edge.id_scope, std::ssize(parents.scales));
  return {edge.id_start, edge.id_stride,
          std::accumulate(nearest, parents.scales.end(), Amount{1}, saturating_multiply)};
}

class Expansion {
 public:
  Expansion(const Recipe& recipe, const LoadOptions& options, Warnings& warnings)
      : recipe_(recipe),
        warnings_(warnings),
        outline_(check_recipe(recipe, warnings)),
        limit_(static_cast<Amount>(std::min(options.max_vertices, kMostVertices))),
        kinds_(recipe.vertices.size()) {}

  Graph run() && {
    for (const std::size_t root : outline_.roots) {
      plan_vertices(saturating_add(outline_.vertices[root].descendants, 1), recipe_.vertices[root]);
    }
    graph_.reserve(planned_vertices_);
    for (const std::size_t root : outline_.roots) descend(root, {{make_root(root)}, {}});
    retry_postponed();
    check_links(recipe_, associations_, graph_);
    warn_of_unreachable();
    return std::move(graph_);
  }

 private:
  /// An association that found nothing to link when its turn came.
  struct Postponed {
    const RecipeEdge* edge;
    Generation sources;
  };

  VertexId make_root(std::size_t pattern) {
    const RecipeVertex& vertex = recipe_.vertices[pattern];
    const SubsystemId s = graph_.add_subsystem(vertex.subsystem);
    if (graph_.root(s) == kNoVertex) {
      const KindId kind = kind_of(pattern);
      add_units(pattern, 1);
      graph_.set_root(s, graph_.add_vertex(kind, 0, vertex.type == "node" ? next_rank_++ : -1));
    } else {
      warnings_.push_back(recipe_.about(vertex, "is a second root of '" + vertex.subsystem +
                                                    "'; its children go below the first"));
    }
    return graph_.root(s);
  }

  void descend(std::size_t pattern, const Generation& parents) {
    for (const std::size_t e : outline_.vertices[pattern].edges) {
      const RecipeEdge& edge = recipe_.edges[e];
      spend_effort(1, edge);
      if (!graph_.belongs_to(graph_.add_subsystem(edge.subsystem), parents.vertices.front())) {
        outside_subsystem_.try_emplace(&edge, parents.vertices.front());
      }
      if (edge.method == Method::kMultiply) {
        multiply(edge, parents);
      } else if (!associate(edge, parents)) {
        postponed_.push_back({&edge, parents});
      }
    }
  }

  void multiply(const RecipeEdge& edge, const Generation& parents) {
    if (edge.multi_scale == 0) return;
    const Numbering numbering = numbering_of(edge, parents);
    check_ids(edge, numbering, std::ssize(parents.vertices));
    add_units(edge.target, std::ssize(parents.vertices) * edge.multi_scale);

    const SubsystemId s = graph_.add_subsystem(edge.subsystem);
    const KindId kind = kind_of(edge.target);
    const bool ranked = graph_.kinds()[kind].type == kNode;
    const auto count = static_cast<std::uint32_t>(edge.multi_scale);
    const VertexId first = graph_.size();
    Amount j = 0;
    for (const VertexId parent : parents.vertices) {
      std::int64_t id = numbering.start + j++ % numbering.period * count * numbering.stride;
      if (!ranked && id >= 0 && numbering.stride == 1) {
        graph_.add_vertices(kind, id, count);
      } else {
        for (std::uint32_t i = 0; i < count; ++i, id += numbering.stride) {
          graph_.add_vertex(kind_of(edge.target, id != kNoId), id, ranked ? next_rank_++ : -1);
        }
      }
      graph_.add_edges(s, parent, graph_.size() - count, count);
    }

    if (outline_.vertices[edge.target].edges.empty()) return;
    Generation children{std::vector<VertexId>(graph_.size() - first), parents.scales};
    std::iota(children.vertices.begin(), children.vertices.end(), first);
    children.scales.push_back(edge.multi_scale);
    descend(edge.target, children);
  }

  /// False if there is nothing to link.
  bool associate(const RecipeEdge& edge, const Generation& sources) {
    const std::span<const VertexId> targets = existing(recipe_.vertices[edge.target].type);
    const Amount ends = std::ssize(sources.vertices) + std::ssize(targets);
    const Amount neighbours = std::ssize(graph_.edges(graph_.add_subsystem(edge.subsystem)));
    spend_effort(kStepsPerAssociation + kStepsPerVertex * ends + neighbours, edge);
    const Links links(graph_, edge, sources.vertices, targets);
    if (links.count() == 0) return false;

    const RecipeOutline::Vertex& below = outline_.vertices[edge.target];
    const bool descends = outline_.descends(edge) && !below.edges.empty();
    if (descends) plan_vertices(saturating_multiply(links.count(), below.descendants), edge);
    planned_links_ = saturating_add(planned_links_, links.count());
    enforce_limit(saturating_add(planned_vertices_ - std::ssize(outline_.roots), planned_links_),
                  "edges", edge);

    links.make(recipe_, graph_);
    associations_.push_back(&edge);
    if (descends) descend(edge.target, {links.targets(), sources.scales});
    return true;
  }

  /// An association may come in the file before the edge that makes its targets.
  void retry_postponed() {
    for (bool progress = true; progress;) {
      progress = false;
      for (Postponed& waiting : std::exchange(postponed_, {})) {
        const bool linked = associate(*waiting.edge, waiting.sources);
        if (!linked) postponed_.push_back(std::move(waiting));
        progress |= linked;
      }
    }
    std::set<const RecipeEdge*> warned;
    for (const Postponed& waiting : postponed_) {
      const RecipeEdge& edge = *waiting.edge;
      if (!warned.insert(&edge).second) continue;
      const std::string& type = recipe_.vertices[edge.target].type;
      const std::string cause = existing(type).empty()
                                    ? "there is no vertex of type '" + type + "'"
                                    : "no two paths in '" + edge.path_subsystem + "' agree";
      warnings_.push_back(recipe_.about(edge, "links nothing: " + cause));
    }
  }

  void warn_of_unreachable() {
    for (const auto& [edge, source] : outside_subsystem_) {
      if (graph_.belongs_to(*graph_.find_subsystem(edge->subsystem), source)) continue;
      warnings_.push_back(recipe_.about(*edge, "is in subsystem '" + edge->subsystem +
                                                   "' and its source is not, so no job reaches "
                                                   "its targets; check 'e_subsystem'"));
    }
  }

  /// The vertices of a type made so far. Only recipes with associations pay for the index.
  std::span<const VertexId> existing(const std::string& type) {
    by_type_.resize(graph_.type_count());
    for (; indexed_ < graph_.size(); ++indexed_) {
      by_type_[graph_.type(indexed_)].push_back(indexed_);
    }
    const auto id = graph_.find_type(type);
    return id ? by_type_[*id] : std::span<const VertexId>();
  }

  KindId kind_of(std::size_t pattern, bool numbered = true) {
    std::optional<KindId>& known = kinds_[pattern][numbered ? 1 : 0];
    if (known) return *known;
    const RecipeVertex& vertex = recipe_.vertices[pattern];
    return known.emplace(graph_.add_kind({.type = graph_.add_type(vertex.type),
                                          .basename = vertex.basename,
                                          .numbered = numbered,
                                          .size = vertex.size,
                                          .unit = vertex.unit,
                                          .divisible = vertex.divisible}));
  }

  void check_ids(const RecipeEdge& edge, const Numbering& numbering, Amount parents) const {
    const auto fits = [](std::int64_t id) { return id >= -kMaxId && id <= kMaxId; };
    const Amount steps = std::min(parents, numbering.period) * edge.multi_scale - 1;
    if (!fits(numbering.start) || !fits(numbering.stride) ||
        saturating_multiply(steps, std::abs(numbering.stride)) > 2 * kMaxId ||
        !fits(numbering.start + steps * numbering.stride)) {
      throw Error(recipe_.about(edge, "gives ids beyond the limit of " + std::to_string(kMaxId)));
    }
  }

  void add_units(std::size_t pattern, Amount instances) {
    const RecipeVertex& vertex = recipe_.vertices[pattern];
    Amount& total = units_by_type_[vertex.type];
    total = saturating_add(total, saturating_multiply(instances, vertex.size));
    if (total < kUnbounded) return;
    throw Error(
        recipe_.about(vertex, "makes the total size of type '" + vertex.type + "' overflow"));
  }

  template <typename Part>
  void plan_vertices(Amount count, const Part& cause) {
    planned_vertices_ = saturating_add(planned_vertices_, count);
    enforce_limit(planned_vertices_, "vertices", cause);
  }

  template <typename Part>
  void enforce_limit(Amount count, const char* what, const Part& cause) const {
    if (count <= limit_) return;
    const std::string figure = (count == kUnbounded ? "over " : "") + std::to_string(count);
    throw Error(recipe_.about(cause, "brings the machine to " + figure + " " + what +
                                         "; the limit is " + std::to_string(limit_) +
                                         " (raise it with --max-vertices)"));
  }

  /// Edges that make nothing still take time, and shared recipe vertices can repeat them endlessly.
  void spend_effort(Amount steps, const RecipeEdge& edge) {
    effort_ += steps;
    if (effort_ <= kStepsPerVertex * limit_ + kFreeSteps) return;
    throw Error(recipe_.about(edge, "is taken too many times (raise --max-vertices to allow it)"));
  }

  const Recipe& recipe_;
  Warnings& warnings_;
  const RecipeOutline outline_;
  const Amount limit_;
  Amount planned_vertices_ = 0;
  Amount planned_links_ = 0;
  Amount effort_ = 0;

  Graph graph_;
  std::int32_t next_rank_ = 0;
  /// For each recipe vertex, its kind without a number and with one.
  std::vector<std::array<std::optional<KindId>, 2>> kinds_;
  std::map<std::string_view, Amount> units_by_type_;
  std::vector<std::vector<VertexId>> by_type_;
  VertexId indexed_ = 0;

  std::vector<const RecipeEdge*> associations_;
  std::vector<Postponed> postponed_;
  /// Edges whose source, given here, was not in their subsystem when they were taken.
  std::map<const RecipeEdge*, VertexId> outside_subsystem_;
};

}  // namespace

Graph expand_recipe(const Recipe& recipe, const LoadOptions& options, Warnings& warnings) {
  return Expansion(recipe, options, warnings).run();
}

Graph read_grug(const Input& input, const LoadOptions& options, Warnings& warnings) {
  Graph whole = expand_recipe(read_recipe(input, warnings), options, warnings);
  if (options.allowlist.empty()) return whole;
  // Filtering after the expansion leaves ids and associations as the recipe means them, even where
  // they depend on a level that is dropped.
  return allowed_part(whole, options, input.name).graph;
}

}  // namespace rq
