// Resources and instances. `show` draws a tree of names, with the amounts in a column beside it.

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "report/answers.hpp"
#include "report/text_table.hpp"

namespace rq {
namespace {

constexpr std::string_view kRed = "31";
constexpr std::string_view kGreen = "32";
constexpr std::string_view kYellow = "33";

class Drawing {
 public:
  Drawing(const Graph& graph, bool coloured) : graph_(graph), coloured_(coloured) {}

  void add(const Outline& outline, const std::string& lead, const std::string& indent) {
    rows_.push_back({lead + on_one_line(outline.names), amounts_of(outline)});
    for (const Outline& child : outline.children) {
      const bool is_last = &child == &outline.children.back();
      add(child, indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "));
    }
  }

  std::string text() const {
    constexpr std::size_t kWidestColumn = 40;
    std::size_t column = 0;
    for (const Row& row : rows_) {
      if (width_of(row.name) <= kWidestColumn) column = std::max(column, width_of(row.name));
    }
    std::string text;
    for (const Row& row : rows_) {
      text += row.name;
      text.append(2 + column - std::min(column, width_of(row.name)), ' ');
      text += row.amounts + '\n';
    }
    return text;
  }

 private:
  struct Row {
    std::string name;
    std::string amounts;
  };

  std::string paint(std::string_view colour, const std::string& text) const {
    return coloured_ ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : text;
  }

  std::string amounts_of(const Outline& outline) const {
    const bool is_leaf = outline.children.empty();
    std::string text;
    if (outline.is_down) text += paint(kRed, "down") + "; ";
    if (outline.is_held) text += paint(kRed, "exclusive") + "; ";
    if (!is_leaf && outline.count > 1) text += "each: ";
    for (const Outline::Use& use : outline.uses) {
      const auto size = [&](Amount amount) { return printable(size_text(amount, use.unit)); };
      const std::string type = is_leaf ? "" : printable(graph_.type_name(use.type)) + " ";
      const std::string_view colour = use.free() == 0          ? kRed
                                      : use.free() < use.total ? kYellow
                                                               : kGreen;
      if (&use != &outline.uses.front()) text += "; ";
      std::string amounts = fmt::format("{} used, {} free", size(use.used), size(use.free()));
      if (use.unavailable > 0) amounts += fmt::format(", {} closed", size(use.unavailable));
      text += type + paint(colour, amounts);
    }
    return text;
  }

  const Graph& graph_;
  bool coloured_;
  std::vector<Row> rows_;
};

void write_outlines(JsonWriter& json, const Graph& graph, const std::vector<Outline>& outlines) {
  json.begin_array();
  for (const Outline& outline : outlines) {
    json.begin_object().member("names", outline.names).member("count", outline.count);
    json.member("down", outline.is_down)
        .member("exclusive", outline.is_held)
        .key("use")
        .begin_object();
    for (const Outline::Use& use : outline.uses) {
      json.key(graph.type_name(use.type))
          .begin_object()
          .member("used", use.used)
          .member("free", use.free());
      json.member("closed", use.unavailable).member("unit", use.unit).end_object();
    }
    write_outlines(json.end_object().key("children"), graph, outline.children);
    json.end_object();
  }
  json.end_array();
}

}  // namespace

void print(Output& out, const Outlines& outlines) {
  for (const Outline& outline : outlines.trees) {
    Drawing drawing(*outlines.graph, out.is_coloured());
    drawing.add(outline, "", "");
    out.write(drawing.text());
  }
}

void write_members(JsonWriter& json, const Outlines& outlines) {
  write_outlines(json.key("trees"), *outlines.graph, outlines.trees);
}

void print(Output& out, const FindResult& result) {
  out.write(result.text);
  out.print("{0}INFO: EXPRESSION=\"{1}\"\n{0}", kRule, result.expression);
}

void write_members(JsonWriter& json, const FindResult& result) {
  write_formatted(json.member("expression", result.expression).key("found"), result.text);
}

void print(Output& out, const Resources& resources, Aspect aspect) {
  const Graph& graph = *resources.graph;
  for (const VertexId v : resources.vertices) {
    if (aspect == Aspect::kStatus) {
      out.print("{} is {}\n", resources.path, graph.is_down(v) ? "down" : "up");
    } else if (graph.properties(v).empty()) {
      out.print("No properties were found for {} (vtx's uniq_id={}).\n", resources.path,
                graph.serial(v));
    } else {
      for (const auto& [key, value] : graph.properties(v)) out.print("{}={}\n", key, value);
    }
  }
}

void write_members(JsonWriter& json, const Resources& resources) {
  const Graph& graph = *resources.graph;
  json.key("resources").begin_array();
  for (const VertexId v : resources.vertices) {
    json.begin_object()
        .member("name", graph.name(v))
        .member("status", graph.is_down(v) ? "down" : "up");
    json.key("properties").begin_object();
    for (const auto& [key, value] : graph.properties(v)) json.member(key, value);
    json.end_object().end_object();
  }
  json.end_array();
}

void print(Output& out, const InstanceList& list) {
  for (const InstanceList::Row& row : list.instances) {
    out.print("INFO: {}{}: policy {}, {}, {}, load {:.1f}%\n", printable(row.path),
              row.is_in_use ? " (in use)" : "", row.policy, counted(row.nodes, "node"),
              counted(row.jobs, "job"), row.load * 100);
  }
}

void write_members(JsonWriter& json, const InstanceList& list) {
  json.key("instances").begin_array();
  for (const InstanceList::Row& row : list.instances) {
    json.begin_object()
        .member("path", row.path)
        .member("in_use", row.is_in_use)
        .member("policy", row.policy);
    json.member("nodes", row.nodes).member("jobs", row.jobs).member("load", row.load).end_object();
  }
  json.end_array();
}

}  // namespace rq
