#include "t/match/describe.hpp"

#include <fmt/core.h>

namespace rq::model {
namespace {

std::string describe_subtree(const World& world, VertexId v) {
  const Graph& graph = world.graph();
  std::string text = (graph.type(v) == kNode ? "\n  " : "") + describe(graph, v);
  if (world.size(v) != 1) text += fmt::format("*{}", world.size(v));
  if (graph.kind(v).divisible) text += '/';
  if (graph.serial(v) != v) text += fmt::format("#{}", graph.serial(v));
  for (const auto& [key, value] : graph.properties(v)) {
    text += fmt::format("({})", value.empty() ? key : value);
  }
  if (world.children(v).empty()) return text;
  text += '{';
  for (const VertexId child : world.children(v)) text += describe_subtree(world, child) + ' ';
  text.back() = '}';
  return text;
}

std::string describe_entries(const std::vector<Entry>& entries) {
  std::string text;
  for (const Entry& entry : entries) {
    if (!text.empty()) text += ' ';
    text += fmt::format("{}[{}{}]", entry.type, entry.count.text(), entry.unit);
    if (entry.exclusive) text += *entry.exclusive ? "!" : "(shared)";
    if (entry.on_one_node) {
      text += fmt::format("(pod {})", entry.constraint ? entry.constraint->key() : "");
    }
    if (entry.ids) text += fmt::format("(id {})", entry.ids->text());
    if (!entry.with.empty()) text += '{' + describe_entries(entry.with) + '}';
  }
  return text;
}

}  // namespace

std::string describe(const Graph& graph, VertexId v) {
  return fmt::format("{}@{}", graph.name(v), v);
}

std::string describe(const World& world) {
  const Graph& graph = world.graph();
  std::string text = describe_subtree(world, world.root());
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (!graph.belongs_to(world.dominant(), v)) text += ' ' + describe_subtree(world, v);
  }
  return text;
}

std::string describe(const Request& request) {
  return fmt::format("{}{} for {}", describe_entries(request.resources),
                     request.constraint ? " on " + request.constraint->key() : "",
                     request.duration);
}

std::string describe(const Graph& graph, const Job& job) {
  std::string text = fmt::format("[{},{})", job.window.start, job.window.end);
  for (const auto& [v, amount] : job.holding) {
    text += ' ' + describe(graph, v) + (amount == 1 ? "" : fmt::format("*{}", amount));
  }
  return text;
}

}  // namespace rq::model
