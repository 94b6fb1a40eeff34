// Writes a result as JGF, with the keys in Fluxion's order.
#include <algorithm>
#include <set>

#include "flux/writers.hpp"
#include "io/json_writer.hpp"

namespace rq {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  append_json_escaped(result, text);
  return result;
}

/// The escaped path of the vertex last asked for in one subsystem. The next is usually a
/// neighbour, whose path differs only at the end.
class PathText {
 public:
  PathText(const Graph& graph, SubsystemId subsystem)
      : graph_(graph),
        subsystem_(subsystem),
        key_('"' + escaped(graph.subsystem_name(subsystem)) + "\": \"") {}

  /// Appends `"subsystem": "path"`, given the vertex's escaped name.
  void append(std::string& out, VertexId v, std::string_view name) {
    out += key_;
    if (const std::string* const given = given_path(v)) {
      append_json_escaped(out, *given);
    } else {
      move_to(graph_.parent(subsystem_, v));
      out.append(text_).append(1, '/').append(name);
    }
    out += '"';
  }

 private:
  struct Step {
    VertexId vertex;
    std::size_t end;
  };

  const std::string* given_path(VertexId v) const {
    const auto& given = graph_.given_paths(subsystem_);
    const auto found = given.empty() ? given.end() : given.find(v);
    return found == given.end() ? nullptr : &found->second;
  }

  void move_to(VertexId v) {
    if (!steps_.empty() && steps_.back().vertex == v) return;
    if (const auto known = std::ranges::find(steps_, v, &Step::vertex); known != steps_.end()) {
      text_.resize(known->end);
      steps_.erase(known + 1, steps_.end());
      return;
    }
    const std::string* const given = v == kNoVertex ? nullptr : given_path(v);
    if (v == kNoVertex || given != nullptr) {
      steps_.clear();
      text_ = given != nullptr ? escaped(*given) : "";
    } else {
      move_to(graph_.parent(subsystem_, v));
      append_json_escaped(text_ += '/', graph_.name(v));
    }
    steps_.push_back({v, text_.size()});
  }

  const Graph& graph_;
  SubsystemId subsystem_;
  std::string key_;
  std::string text_;
  std::vector<Step> steps_;
};

/// What the vertices of one kind print alike, escaped.
struct KindText {
  /// From the end of the vertex's JGF id to the end of its basename.
  std::string head;
  std::string stem;
  std::string unit;
};

class JgfWriter : public ResultWriter {
 public:
  explicit JgfWriter(bool shorthand) : shorthand_(shorthand) {}

  void write(const Result& result, std::string& out) override {
    const Graph& graph = result.graph;
    const Listing& listing = result.listing;
    if (listing.empty()) return;
    find_parents(listing);
    // What `find` reports is not held, so nothing in it can be implied.
    const bool abridged = shorthand_ && result.end > 0 && abridge(result);
    std::vector<PathText> paths;
    for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) paths.emplace_back(graph, s);

    out += R"({"graph": {"nodes": [)";
    const auto repeated = find_repeats(listing);
    for (std::size_t i = 0; i < listing.size(); ++i) {
      if (left_out_[i]) continue;
      for (const VertexId v : listing[i].vertices) {
        if (!repeated.empty() && repeated.contains({i, v})) continue;
        write_vertex(result, listing[i], v, paths, out);
      }
    }
    end_array(out);
    out += R"(, "edges": [)";
    for (std::size_t i = 0; i < listing.size(); ++i) {
      if (left_out_[i] || parents_[i] == kNoParent) continue;
      write_edges(graph, listing[parents_[i]].vertices.back(), listing[i], out);
    }
    end_array(out);
    out += abridged ? "}, \"writer\": \"fluxion:jgf_shorthand\"}\n" : "}}\n";
  }

 private:
  static constexpr std::size_t kNoParent = ~std::size_t{0};

  /// Every element is written with a separator after it.
  static void end_array(std::string& out) {
    if (out.back() != '[') out.resize(out.size() - 2);
    out += ']';
  }

  void find_parents(const Listing& listing) {
    parents_.resize(listing.size());
    left_out_.assign(listing.size(), false);
    for (std::size_t i = listing.size(); i-- > 0;) {
      std::size_t above = i + 1 < listing.size() ? i + 1 : kNoParent;
      while (above != kNoParent && listing[above].depth >= listing[i].depth) {
        above = parents_[above];
      }
      parents_[i] = above;
    }
  }

  /// Leaves out what lies below an exclusive vertex, unless part of a pool is among it: that
  /// would read back as the whole. Returns whether anything was left out.
  bool abridge(const Result& result) {
    const Listing& listing = result.listing;
    std::vector<bool> holds_part(listing.size());
    for (std::size_t i = 0; i < listing.size(); ++i) {
      const Kind& kind = result.graph.kinds()[listing[i].kind];
      const bool is_part = kind.divisible && listing[i].amount < kind.size;
      if (parents_[i] != kNoParent && (is_part || holds_part[i])) holds_part[parents_[i]] = true;
    }
    bool any = false;
    for (std::size_t i = listing.size(); i-- > 0;) {
      const std::size_t parent = parents_[i];
      if (parent == kNoParent) continue;
      left_out_[i] = left_out_[parent] || (listing[parent].exclusive && !holds_part[parent]);
      any = any || left_out_[i];
    }
    return any;
  }

  /// A vertex in the trees of several subsystems is written with the last, the dominant one.
  /// Returns its earlier appearances, by item.
  std::set<std::pair<std::size_t, VertexId>> find_repeats(const Listing& listing) const {
    std::set<std::pair<std::size_t, VertexId>> repeats;
    if (listing.front().subsystem == listing.back().subsystem) return repeats;
    std::unordered_set<VertexId> seen;
    for (std::size_t i = listing.size(); i-- > 0;) {
      if (left_out_[i]) continue;
      for (const VertexId v : listing[i].vertices) {
        if (!seen.insert(v).second) repeats.emplace(i, v);
      }
    }
    return repeats;
  }

  const KindText& text_of_kind(const Graph& graph, KindId id) {
    if (kinds_.size() <= id) kinds_.resize(id + 1);
    KindText& text = kinds_[id];
    if (!text.head.empty()) return text;
    const Kind& kind = graph.kinds()[id];
    const std::string& type = graph.type_name(kind.type);
    text.head = R"(", "metadata": {"type": ")" + escaped(type);
    if (kind.basename != type) text.head += R"(", "basename": ")" + escaped(kind.basename);
    text.stem = escaped(kind.stem);
    if (!kind.unit.empty()) text.unit = R"(, "unit": ")" + escaped(kind.unit) + '"';
    return text;
  }

  /// Keys are left out where they have the value that a reader assumes.
  void write_vertex(const Result& result, const Listed& item, VertexId v,
                    std::vector<PathText>& paths, std::string& out) {
    const Graph& graph = result.graph;
    const Kind& kind = graph.kinds()[item.kind];
    const KindText& text = text_of_kind(graph, item.kind);
    name_ = text.stem;
    if (kind.numbered) append_number(name_, graph.id(v));

    append_number(out += R"({"id": ")", graph.serial(v));
    out += text.head;
    if (kind.numbered ? kind.stem != kind.basename
                      : kind.stem != kind.basename + std::to_string(graph.id(v))) {
      out.append(R"(", "name": ")").append(name_);
    }
    append_number(out += R"(", "id": )", graph.id(v));
    append_number(out += R"(, "rank": )", graph.rank(v));
    if (graph.shows_units()) out += text.unit;
    write_object(", \"properties\": ", graph.properties(v), out);
    if (item.exclusive) out += R"(, "exclusive": true)";
    if (item.amount != 1) append_number(out += R"(, "size": )", item.amount);
    if (kind.divisible) out += R"(, "divisible": true)";
    out += R"(, "paths": {)";
    for (SubsystemId s = 0; s < paths.size(); ++s) {
      if (!graph.belongs_to(s, v)) continue;
      if (out.back() != '{') out += ", ";
      paths[s].append(out, v, name_);
    }
    out += '}';
    if (const std::string_view label = result.label ? result.label(v) : ""; !label.empty()) {
      JsonWriter(out += R"(, "ephemeral": )").begin_object().member("label", label).end_object();
    }
    if (result.agfilter) write_object(", \"agfilter\": ", result.agfilter(v), out);
    out += "}}, ";
  }

  template <typename Pairs>
  static void write_object(std::string_view lead, const Pairs& pairs, std::string& out) {
    if (pairs.empty()) return;
    JsonWriter json(out += lead);
    json.begin_object();
    for (const auto& [key, value] : pairs) json.member(key, value);
    json.end_object();
  }

  static void write_edges(const Graph& graph, VertexId parent, const Listed& item,
                          std::string& out) {
    for (const VertexId v : item.vertices) {
      append_number(out += R"({"source": ")", graph.serial(parent));
      append_number(out += R"(", "target": ")", graph.serial(v));
      if (item.subsystem == kContainment) {
        out += "\"}, ";
      } else {
        append_json_escaped(out += R"(", "metadata": {"subsystem": ")",
                            graph.subsystem_name(item.subsystem));
        out += "\"}}, ";
      }
    }
  }

  bool shorthand_;
  std::vector<KindText> kinds_;
  /// For each item of the listing being written.
  std::vector<std::size_t> parents_;
  std::vector<bool> left_out_;
  std::string name_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_jgf_writer(bool shorthand) {
  return std::make_unique<JgfWriter>(shorthand);
}

}  // namespace rq
