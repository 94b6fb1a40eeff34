#include "engine/wording.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace rq {
namespace {

bool is_countable(const Graph& graph, const Step& step) {
  return step.is_slot() ||
         (step.unit.empty() && std::ranges::none_of(graph.kinds(), [&](const Kind& kind) {
            return kind.type == step.type && kind.size > 1 && step.type != kCore &&
                   step.type != kGpu;
          }));
}

std::string entries_of(const Graph& graph, const Step& step);

/// "4 free cores", "a gpu", "64 GB of free memory", "2 slots of 4 cores"
std::string quantity(const Graph& graph, const Step& step, Amount count,
                     std::string_view adjective) {
  const std::string name = step.is_slot() ? "slot" : graph.type_name(step.type);
  std::string text;
  if (is_countable(graph, step)) {
    text = fmt::format("{} {}{}", count, adjective, count == 1 ? name : plural_of(name));
  } else {
    text = fmt::format("{} of {}{}", size_text(count, step.unit.empty() ? "units" : step.unit),
                       adjective, name);
  }
  if (step.ids) text += " with id " + step.ids->text();
  if (step.is_slot() && !step.with.empty()) text += " of " + entries_of(graph, step);
  return text;
}

/// "2 cores, 1 gpu and 64 GB of memory"
std::string entries_of(const Graph& graph, const Step& step) {
  std::vector<std::string> parts;
  for (const std::vector<Step>* entries : {&step.with, &step.draws}) {
    for (const Step& entry : *entries) {
      const bool is_just_a_slot = entry.is_slot() && entry.count.min() == 1 && !entry.with.empty();
      parts.push_back(is_just_a_slot ? entries_of(graph, entry)
                                     : quantity(graph, entry, entry.count.min(), ""));
    }
  }
  return in_a_row(parts);
}

std::string_view adjective_for(const Step& step, bool of_free) {
  if (!of_free || step.is_slot()) return "";
  if (step.with.empty()) return "free ";
  return step.exclusive ? "idle " : "";
}

std::string within(const Graph& graph, TypeId scope) {
  return scope == kNone ? "" : " on one " + graph.type_name(scope);
}

std::string describe_draw(const Graph& graph, const Shortfall& shortfall) {
  const Step& draw = *shortfall.step;
  const std::string need = "needs " + quantity(graph, draw, shortfall.needed, "");
  if (shortfall.level == kNoVertex) {
    return fmt::format("{}; nothing that matches is connected to any in the subsystem '{}'", need,
                       graph.subsystem_name(draw.subsystem));
  }
  return fmt::format(
      "{}{}; {} has {} left", need, shortfall.most < shortfall.needed ? "" : " several times over",
      graph.path(draw.subsystem, shortfall.level), size_text(shortfall.most, draw.unit));
}

std::string lack(const Graph& graph, const Shortfall& shortfall, bool of_free) {
  const Step& step = *shortfall.step;
  const std::string place = shortfall.scope == kNode ? "" : within(graph, shortfall.scope);
  if (shortfall.together) return entries_of(graph, step) + " together" + place;
  std::string what = quantity(graph, step, shortfall.needed, adjective_for(step, of_free));
  if (shortfall.needed > 1 || !is_countable(graph, step)) return what + place;
  const bool vowel = std::string_view("aeio").find(what[2]) != std::string_view::npos;
  return what.replace(0, 1, vowel ? "an" : "a");
}

}  // namespace

std::string describe(const Graph& graph, const Shortfall& shortfall, bool of_free) {
  const Step& step = *shortfall.step;
  if (step.role == Step::Role::kDraw) return describe_draw(graph, shortfall);
  const std::string place = within(graph, shortfall.scope);
  if (shortfall.together) {
    return fmt::format("needs {} together{}; each can be had, but not all at once",
                       entries_of(graph, step), place);
  }
  std::string need = quantity(graph, step, shortfall.needed, adjective_for(step, of_free));
  if (!step.is_slot() && !step.with.empty()) {
    need += (step.ids ? " and " : " with ") + entries_of(graph, step);
  }
  need += place;
  const std::string most = shortfall.most == 0 ? "0" : size_text(shortfall.most, step.unit);
  if (shortfall.scope != kNone) return fmt::format("needs {}; the most is {}", need, most);
  return fmt::format("needs {}; the machine has {}{}", need, shortfall.most == 0 ? "none" : most,
                     of_free && adjective_for(step, of_free).empty() ? " free" : "");
}

std::string describe(const Graph& graph, const NodeVerdict& verdict, bool of_free, bool plural) {
  const std::string_view are = plural ? "are" : "is";
  const std::string_view s = plural ? "" : "s";
  switch (verdict.kind) {
    case NodeVerdict::Kind::kFits:
      return fmt::format("fit{}", s);
    case NodeVerdict::Kind::kDown:
      return fmt::format("{} down", are);
    case NodeVerdict::Kind::kRefused:
      return fmt::format("{} {}", are, verdict.reason);
    case NodeVerdict::Kind::kHeld:
      return fmt::format("{} held exclusively", are);
    case NodeVerdict::Kind::kInUse:
      return fmt::format("{} partly in use", are);
    case NodeVerdict::Kind::kWrongId:
      return fmt::format("{} another id", plural ? "have" : "has");
    case NodeVerdict::Kind::kLacks:
      return fmt::format("lack{} {}", s, lack(graph, verdict.shortfall, of_free));
    case NodeVerdict::Kind::kLacksAbove:
      return fmt::format("{} in no {} that has room", are,
                         graph.type_name(verdict.shortfall.step->type));
  }
  return "";
}

}  // namespace rq
