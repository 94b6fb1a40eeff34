// Explains sets of tasks: sums up the matcher's verdict on each node, in the machine's words.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "engine/inquiry.hpp"
#include "engine/wording.hpp"
#include "match/search/look_through.hpp"

namespace rq {
namespace {

/// Each slot is made in order to be counted, so a node's are counted only this far beyond need.
constexpr Amount kMostSpareSlots = 4096;

class TaskSurvey {
 public:
  TaskSurvey(Search& s, const Vocabulary& words, const Step& slot, TypeId level)
      : s_(s), words_(words), slot_(slot), level_(level) {}

  Explanation::TaskSet take(const std::string& name) {
    Explanation::TaskSet set{name, slot_.is_optional ? 0 : slot_.count.min(), slot_.count.max(),
                             requests()};
    std::map<BranchId, Amount> room_by_domain;
    for (const NodeVerdict& verdict : take_census(s_, slot_)) {
      if (verdict.kind != NodeVerdict::Kind::kFits) {
        count_refusal(verdict);
        continue;
      }
      const BranchId node = s_.tree.branch_at(verdict.place);
      BranchId domain = node;
      while (domain != Tree::kTop && s_.tree.branch(domain).type != level_) {
        domain = s_.tree.branch(domain).parent;
      }
      if (domain == Tree::kTop && level_ != kNone) {
        ++tallies_["in no " + s_.tree.graph().type_name(level_)].nodes;
        continue;
      }
      ++set.fitting_nodes;
      Amount& room = room_by_domain[domain];
      room += slots_of(s_, node, slot_, std::max<Amount>(set.least - room, 0) + kMostSpareSlots);
      set.room = std::max(set.room, room);
    }
    for (const auto& [cause, tally] : tallies_) {
      set.causes.push_back({tally.nodes, cause + best_of(tally), tally.lacking, tally.is_absent});
    }
    std::ranges::stable_sort(set.causes, std::greater(), &Explanation::Cause::nodes);
    return set;
  }

 private:
  /// The nodes with one cause. If that is too little of just one resource, the most that any has.
  struct Tally {
    Amount nodes = 0;
    const Step* scarce = nullptr;
    Amount most_left = 0;
    std::string lacking = {};
    bool is_absent = false;
  };

  std::string resource_of(const Step& member) const {
    return std::string(words_.resource(s_.tree.graph().type_name(member.type)));
  }

  /// "2 cpu, 8Gi memory and 1 example.com/fpga"
  std::string requests() const {
    std::vector<std::string> parts;
    for (const Step& member : slot_.with) {
      if (resource_of(member) == words_.task_type) continue;
      parts.push_back(words_.amount(member.count.min(), member.unit) + ' ' + resource_of(member));
    }
    return in_a_row(parts);
  }

  void count_refusal(const NodeVerdict& verdict) {
    using enum NodeVerdict::Kind;
    if (verdict.kind == kLacks && s_.tree.is_branch(verdict.place)) {
      return count_shortage(s_.tree.branch_at(verdict.place));
    }
    ++tallies_[verdict.kind == kRefused ? verdict.reason
               : verdict.kind == kDown  ? "down"
               : verdict.kind == kHeld  ? "held exclusively"
               : verdict.kind == kInUse ? "partly in use, and the match policy takes whole nodes"
                                        : "without resources"]
          .nodes;
  }

  void count_shortage(BranchId node) {
    std::vector<std::string> absent;
    std::vector<std::string> scarce;
    Tally own;
    for (const Step& member : slot_.with) {
      const Amount left = units_offered(s_, node, member);
      if (left >= member.count.min()) continue;
      (s_.tree.has_below(node, member.type) ? scarce : absent).push_back(resource_of(member));
      own = {1, &member, left};
    }
    const bool is_full = std::ranges::count(scarce, words_.task_type) > 0;
    Tally& tally = tallies_[!absent.empty() ? "without " + in_a_row(absent)
                            : is_full       ? fmt::format("with too many {}s", words_.task)
                                            : "short of " + in_a_row(scarce)];
    tally = {tally.nodes + 1,
             absent.empty() && !is_full && scarce.size() == 1 ? own.scarce : nullptr,
             std::max(tally.most_left, own.most_left),
             !absent.empty() ? in_a_row(absent)
             : is_full       ? fmt::format("room for more {}s", words_.task)
                             : in_a_row(scarce),
             !absent.empty()};
  }

  std::string best_of(const Tally& tally) const {
    if (tally.scarce == nullptr) return "";
    if (tally.most_left == 0) return " (none free)";
    return fmt::format(" ({}{} {})", tally.nodes > 1 ? "at most " : "",
                       words_.rough_amount(tally.most_left, tally.scarce->unit),
                       s_.vacancy.is_empty_machine() ? words_.capacity : "free");
  }

  Search& s_;
  const Vocabulary& words_;
  const Step& slot_;
  TypeId level_;
  std::map<std::string, Tally> tallies_;
};

/// Under a referee, each task may change the room for the next, so they are placed to be counted.
void count_room(Engine& engine, Request request, const Entry& slot, Window window,
                Explanation::TaskSet& set) {
  constexpr Amount kMostCounted = 256;
  const Amount limit = std::max(set.most, kMostCounted);
  std::vector<Entry>& slots = slots_among(request.resources);
  slots = {slot};
  slots.front().count = Count::series(1, limit);
  slots.front().is_optional = false;
  const auto placement = engine.place(Query(itemized(std::move(request))), window);
  set.room = 0;
  if (placement) {
    for_each_grant(placement->grants, [&](const Grant& g) { set.room += g.tag ? 1 : 0; });
  }
  set.may_have_more_room = set.room == limit;
}

std::vector<Explanation::TaskSet> sets_of(Engine& engine, const Request& request,
                                          std::optional<Window> window) {
  const bool is_refereed = window && engine.referee() && engine.referee()->binds(request);
  std::vector<Explanation::TaskSet> sets;
  const std::vector<Entry>& slots = slots_among(request.resources);
  {
    const Query plain(is_refereed ? engine.referee()->frozen(request) : request);
    Inquiry inquiry(engine, plain, window);
    const TypeId level = inquiry.plan().top.with.front().type;
    for (const Step& slot : slots_among(inquiry.plan().top.with)) {
      sets.push_back(TaskSurvey(inquiry.search(), engine.settings().vocabulary, slot, level)
                         .take(slots[sets.size()].label));
    }
  }
  for (std::size_t i = 0; is_refereed && i < sets.size(); ++i) {
    if (sets[i].room > 0) count_room(engine, request, slots[i], *window, sets[i]);
  }
  return sets;
}

}  // namespace

bool asks_for_tasks(const Engine& engine, const Request& request) {
  if (engine.settings().vocabulary.task.empty() || request.resources.empty()) return false;
  const std::vector<Entry>& slots = slots_among(request.resources);
  return !slots.empty() && std::ranges::all_of(slots, &Entry::on_one_node);
}

Explanation survey(Engine& engine, const Query& query) {
  Explanation explanation;
  const Window window = Window::from(engine.now(), query.request().duration);
  explanation.reason = survey_tasks(engine, query, window, explanation);
  return explanation;
}

std::string survey_tasks(Engine& engine, const Query& query, std::optional<Window> window,
                         Explanation& explanation) {
  const Vocabulary& words = engine.settings().vocabulary;
  const Request& request = query.request();
  Engine* const emptied =
      window || !engine.referee() ? nullptr : engine.referee()->emptied(request);
  explanation.task_sets = emptied == nullptr
                              ? sets_of(engine, request, window)
                              : sets_of(*emptied, request, Window::from(emptied->now(), 0));
  const Explanation::TaskSet& hardest = *std::ranges::min_element(
      explanation.task_sets, {},
      [](const auto& set) { return set.least == 0 ? kUnbounded : set.room / set.least; });
  explanation.nodes = engine.tree().facts(kNode).vertices;
  explanation.fitting_nodes = hardest.fitting_nodes;
  explanation.causes = hardest.causes;

  const Entry& top = request.resources.front();
  const std::string place = top.on_one_node ? "" : " in one " + top.type;
  const std::string when = window ? "" : fmt::format(", even on the empty {}", words.machine);
  const std::string name = quote_briefly(hardest.name);
  if (hardest.room >= hardest.least) {
    return fmt::format("each set of {}s has room by itself, but not all together{}", words.task,
                       place);
  }
  if (hardest.room == 0) {
    return fmt::format("no node can take a {} of {}{}", words.task, name, when);
  }
  return fmt::format("needs {} {}s of {}{}; there is room for {}{}", hardest.least, words.task,
                     name, place, hardest.room, when);
}

}  // namespace rq
