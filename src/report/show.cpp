#include "report/show.hpp"

#include <algorithm>

#include "io/output.hpp"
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
      const std::string unit = use.unit.empty() ? "" : " " + printable(use.unit);
      const std::string type = is_leaf ? "" : printable(graph_.type_name(use.type)) + " ";
      const std::string_view colour = use.free() == 0          ? kRed
                                      : use.free() < use.total ? kYellow
                                                               : kGreen;
      if (&use != &outline.uses.front()) text += "; ";
      std::string amounts = fmt::format("{0}{2} used, {1}{2} free", use.used, use.free(), unit);
      if (use.unavailable > 0) amounts += fmt::format(", {}{} closed", use.unavailable, unit);
      text += type + paint(colour, amounts);
    }
    return text;
  }

  const Graph& graph_;
  bool coloured_;
  std::vector<Row> rows_;
};

}  // namespace

std::string draw_outline(const Graph& graph, const Outline& outline, bool coloured) {
  Drawing drawing(graph, coloured);
  drawing.add(outline, "", "");
  return drawing.text();
}

}  // namespace rq
