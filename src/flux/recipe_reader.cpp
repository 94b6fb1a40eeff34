// Makes a recipe from GraphML, by tables of the keys that GRUG knows.
#include <set>
#include <utility>
#include <variant>

#include "base/spelling.hpp"
#include "flux/grug.hpp"

namespace rq {
namespace {

/// A GRUG key, and the member of a recipe vertex or edge that it sets.
template <typename Part>
struct Key {
  std::string_view name;
  std::variant<std::string Part::*, std::int64_t Part::*, bool Part::*, Method Part::*> member;
  bool may_be_negative = false;
};

constexpr std::array<Key<RecipeVertex>, 7> kVertexKeys = {{
    {"root", &RecipeVertex::root},
    {"type", &RecipeVertex::type},
    {"basename", &RecipeVertex::basename},
    {"size", &RecipeVertex::size},
    {"unit", &RecipeVertex::unit},
    {"subsystem", &RecipeVertex::subsystem},
    {"divisible", &RecipeVertex::divisible},
}};

constexpr std::array<Key<RecipeEdge>, 11> kEdgeKeys = {{
    {"e_subsystem", &RecipeEdge::subsystem},
    {"relation", &RecipeEdge::relation},
    {"rrelation", &RecipeEdge::reverse_relation},
    {"gen_method", &RecipeEdge::method},
    {"multi_scale", &RecipeEdge::multi_scale},
    {"id_scope", &RecipeEdge::id_scope, true},
    {"id_start", &RecipeEdge::id_start, true},
    {"id_stride", &RecipeEdge::id_stride, true},
    {"as_tgt_subsystem", &RecipeEdge::path_subsystem},
    {"as_tgt_uplvl", &RecipeEdge::target_levels_up},
    {"as_src_uplvl", &RecipeEdge::source_levels_up},
}};

template <typename Keys>
auto find_key(const Keys& keys, std::string_view name) {
  const auto key = std::ranges::find(keys, name, &Keys::value_type::name);
  return key == keys.end() ? nullptr : &*key;
}

/// Also "+2", and "2.0", which is how a table with gaps gets its whole numbers saved.
std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse_integer(text);
}

class RecipeReader {
 public:
  RecipeReader(const Input& input, Warnings& warnings) : warnings_(warnings), recipe_{input.name} {}

  Recipe read(const GraphmlDocument& document) && {
    for (const GraphmlDefault& given : document.defaults) set_default(given);
    for (const GraphmlElement& node : document.nodes) add_vertex(node);
    for (const GraphmlElement& edge : document.edges) add_edge(edge);
    const auto undirected = std::ranges::find(document.edges, false, &GraphmlElement::directed);
    if (undirected != document.edges.end()) {
      warnings_.push_back(Error::located(recipe_.file, undirected->line,
                                         "undirected edges are read as from source to target"));
    }
    return std::move(recipe_);
  }

 private:
  void set_default(const GraphmlDefault& given) {
    const GraphmlDatum& datum = given.datum;
    const auto* const vertex_key = find_key(kVertexKeys, datum.name);
    const auto* const edge_key = find_key(kEdgeKeys, datum.name);
    if (vertex_key != nullptr && given.for_nodes) {
      set(default_vertex_, *vertex_key, datum);
    } else if (edge_key != nullptr && given.for_edges) {
      set(default_edge_, *edge_key, datum);
    } else {
      if (given.for_nodes) ignore_key(datum, kVertexKeys);
      if (given.for_edges) ignore_key(datum, kEdgeKeys);
    }
  }

  void add_vertex(const GraphmlElement& node) {
    RecipeVertex vertex = default_vertex_;
    vertex.label = node.id;
    fill(vertex, kVertexKeys, node);
    if (vertex.type.empty()) {
      if (node.is_group) return;
      throw Error(recipe_.about(vertex, "has no type"));
    }
    if (vertex.basename.empty()) vertex.basename = vertex.type;
    const auto [first, is_new] = indexes_.try_emplace(node.id, recipe_.vertices.size());
    if (!is_new) {
      const std::string line = std::to_string(recipe_.vertices[first->second].line);
      throw Error(recipe_.about(vertex, "is already declared on line " + line));
    }
    recipe_.vertices.push_back(std::move(vertex));
  }

  void add_edge(const GraphmlElement& element) {
    RecipeEdge edge = default_edge_;
    edge.source = index_of(element.source, element);
    edge.target = index_of(element.target, element);
    fill(edge, kEdgeKeys, element);
    recipe_.edges.push_back(std::move(edge));
  }

  std::size_t index_of(const std::string& label, const GraphmlElement& edge) const {
    if (const auto found = indexes_.find(label); found != indexes_.end()) return found->second;
    std::vector<std::string_view> labels;
    labels.reserve(recipe_.vertices.size());
    for (const RecipeVertex& vertex : recipe_.vertices) labels.push_back(vertex.label);
    throw Error(recipe_.file, edge.line,
                "edge '" + edge.source + "' -> '" + edge.target + "': there is no vertex '" +
                    label + "'" + did_you_mean(label, labels));
  }

  template <typename Part, std::size_t N>
  void fill(Part& part, const std::array<Key<Part>, N>& keys, const GraphmlElement& element) {
    part.line = element.line;
    std::array<const GraphmlDatum*, N> given = {};
    for (const GraphmlDatum& datum : element.data) {
      const Key<Part>* key = find_key(keys, datum.name);
      if (key == nullptr) {
        ignore_key(datum, keys);
        continue;
      }
      const GraphmlDatum* earlier = std::exchange(given[key - keys.data()], &datum);
      if (earlier != nullptr && earlier->value != datum.value) {
        fail(datum, "was already given as '" + earlier->value + "'");
      }
      set(part, *key, datum);
    }
  }

  /// Editors add keys of their own. Only one that looks meant for us is worth a word.
  template <typename Keys>
  void ignore_key(const GraphmlDatum& datum, const Keys& keys) {
    std::vector<std::string_view> names;
    names.reserve(keys.size());
    for (const auto& key : keys) names.push_back(key.name);
    std::string hint = did_you_mean(datum.name, names);
    if (find_key(kVertexKeys, datum.name)) hint = "; it belongs on a <node>";
    if (find_key(kEdgeKeys, datum.name)) hint = "; it belongs on an <edge>";
    if (!datum.declared) {
      throw Error(recipe_.file, datum.line, "no <key> declares '" + datum.name + "'" + hint);
    }
    if (hint.empty() || !warned_keys_.insert(datum.name).second) return;
    warnings_.push_back(
        Error::located(recipe_.file, datum.line, "key '" + datum.name + "' is ignored" + hint));
  }

  template <typename Part>
  void set(Part& part, const Key<Part>& key, const GraphmlDatum& datum) const {
    std::visit([&](auto member) { parse(datum, part.*member); }, key.member);
    const auto* number = std::get_if<std::int64_t Part::*>(&key.member);
    if (number && part.**number < 0 && !key.may_be_negative) fail(datum, "must not be negative");
  }

  static void parse(const GraphmlDatum& datum, std::string& text) { text = datum.value; }

  void parse(const GraphmlDatum& datum, std::int64_t& number) const {
    const auto parsed = parse_whole_number(datum.value);
    if (!parsed) fail(datum, "is not a whole number of at most 64 bits");
    number = *parsed;
  }

  void parse(const GraphmlDatum& datum, bool& flag) const {
    const std::string word = lower_case(datum.value);
    const auto number = parse_whole_number(word);
    if (!number && word != "true" && word != "false") fail(datum, "is not 1, 0, true or false");
    flag = number ? *number != 0 : word == "true";
  }

  void parse(const GraphmlDatum& datum, Method& method) const {
    const auto* const found = std::ranges::find(kMethodNames, datum.value);
    if (found == kMethodNames.end()) {
      throw Error(recipe_.file, datum.line, unknown_choice(datum.name, datum.value, kMethodNames));
    }
    method = static_cast<Method>(found - kMethodNames.begin());
  }

  [[noreturn]] void fail(const GraphmlDatum& datum, const std::string& fault) const {
    throw Error(recipe_.file, datum.line, datum.name + " '" + datum.value + "' " + fault);
  }

  Warnings& warnings_;
  Recipe recipe_;
  /// What a vertex and an edge start from: the file's defaults.
  RecipeVertex default_vertex_;
  RecipeEdge default_edge_;
  std::unordered_map<std::string, std::size_t> indexes_;
  std::set<std::string> warned_keys_;
};

}  // namespace

Recipe read_recipe(const Input& input, Warnings& warnings) {
  return RecipeReader(input, warnings).read(read_graphml(input));
}

}  // namespace rq
