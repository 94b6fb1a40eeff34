#include "engine/kube_explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "kube/node_rules.hpp"
#include "kube/resources.hpp"

namespace rq::kube {
namespace {

/// The level that all the pods must share, or null.
const Entry* level_in(const Request& request) {
  const Entry& first = request.resources.front();
  return first.on_one_node ? nullptr : &first;
}

const std::vector<Entry>& slots_in(const Request& request) {
  return level_in(request) != nullptr ? level_in(request)->with : request.resources;
}

/// "a, b and c"
std::string in_a_row(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    text += (i == 0 ? "" : i + 1 == words.size() ? " and " : ", ") + words[i];
  }
  return text;
}

/// "2 cpu, 8Gi memory and 1 nvidia.com/gpu"
std::string requests_of(const Entry& slot) {
  std::vector<std::string> parts;
  for (const Entry& member : slot.with) {
    if (member.type == kPodsType) continue;
    parts.push_back(fmt::format("{} {}", amount_text(member.count.min(), member.unit),
                                resource_name(member.type)));
  }
  return in_a_row(parts);
}

/// Counts the room for one set of pods, node by node.
class RoomSurvey {
 public:
  RoomSurvey(const Engine& engine, const Request& request, const Entry& slot,
             std::optional<Window> window)
      : tree_(engine.tree()),
        holds_(engine.ledger().holds()),
        request_(request),
        slot_(slot),
        window_(window) {}

  Explanation::PodSet take() {
    Explanation::PodSet pods{.name = slot_.label,
                             .least = slot_.is_optional ? 0 : slot_.count.min(),
                             .most = slot_.count.max(),
                             .requests = requests_of(slot_)};
    std::map<BranchId, Amount> room_by_domain;
    std::map<std::string, Tally> tallies;
    for (WordId w = 0; w < tree_.word_count() && !tree_.is_outside(w); ++w) {
      for (const Run& run : tree_.runs(w)) {
        for (const unsigned bit : Bits{run.type == kNode ? run.mask : 0}) {
          const Finding finding = look_at({w, bit});
          if (finding.room == 0) {
            tallies[finding.cause].add(finding);
            continue;
          }
          ++pods.fitting_nodes;
          Amount& room = room_by_domain[finding.domain];
          room = saturating_add(room, finding.room);
          pods.room = std::max(pods.room, room);
        }
      }
    }
    for (const auto& [cause, tally] : tallies) {
      pods.causes.push_back({tally.nodes, cause + best_of(tally)});
    }
    std::ranges::stable_sort(pods.causes, std::greater(), &Explanation::Cause::nodes);
    return pods;
  }

 private:
  struct Finding {
    std::string cause = {};
    Amount room = 0;
    BranchId domain = Tree::kTop;
    /// If there is just one resource of which it has too little, and how much it has.
    const Entry* scarce = nullptr;
    Amount left = 0;
  };
  /// The nodes with one cause.
  struct Tally {
    Amount nodes = 0;
    const Entry* scarce = nullptr;
    Amount most_left = 0;

    void add(const Finding& finding) {
      ++nodes;
      scarce = finding.scarce;
      most_left = std::max(most_left, finding.left);
    }
  };

  std::string best_of(const Tally& tally) const {
    if (tally.scarce == nullptr || tally.scarce->type == kPodsType) return "";
    if (tally.most_left == 0) return " (none free)";
    return fmt::format(" ({}{} {})", tally.nodes > 1 ? "at most " : "",
                       rough_amount_text(tally.most_left, tally.scarce->unit),
                       window_ ? "free" : "allocatable");
  }

  Finding look_at(Place node) const {
    const auto is_down = [&](Place p) { return has(holds_.down(p.word), p.bit); };
    const auto is_held = [&](Place p) { return has(holds_.held(p.word, *window_), p.bit); };
    if (window_ && tree_.any_on_way_to(node, is_down)) return {"down"};
    for (const auto& rules : {slot_.constraint, request_.constraint}) {
      if (!rules || rules->admits(tree_.graph(), tree_.vertex_at(node))) continue;
      return {objection_of(*rules, tree_.graph(), tree_.vertex_at(node))};
    }
    if (window_ && tree_.any_on_way_to(node, is_held)) return {"held exclusively"};
    if (!tree_.is_branch(node)) return {"without resources"};

    Finding finding = measure(tree_.branch_at(node));
    if (const Entry* const level = level_in(request_)) {
      BranchId& b = finding.domain = tree_.branch_at(node);
      const std::optional<TypeId> type = tree_.graph().find_type(level->type);
      while (b != Tree::kTop && tree_.branch(b).type != type) b = tree_.branch(b).parent;
      if (b == Tree::kTop) return {"in no " + level->type};
    }
    return finding;
  }

  Finding measure(BranchId node) const {
    Finding finding{.room = kUnbounded};
    std::vector<std::string> absent;
    std::vector<std::string> scarce;
    for (const Entry& member : slot_.with) {
      const Group* const pools = tree_.group(node, *tree_.graph().find_type(member.type));
      const Amount left = pools == nullptr ? 0 : left_in(*pools);
      finding.room = std::min(finding.room, left / member.count.min());
      if (left >= member.count.min()) continue;
      (pools == nullptr ? absent : scarce).emplace_back(resource_name(member.type));
      finding.scarce = &member;
      finding.left = left;
    }
    if (!absent.empty()) return {"without " + in_a_row(absent)};
    if (scarce.size() > 1) finding.scarce = nullptr;
    if (std::ranges::count(scarce, kPodsType) > 0) return {"with too many pods"};
    if (!scarce.empty()) finding.cause = "short of " + in_a_row(scarce);
    return finding;
  }

  Amount left_in(const Group& pools) const {
    Amount left = 0;
    for (const Part& part : tree_.parts(pools)) {
      const Mask closed = window_ ? holds_.down(part.word) | holds_.held(part.word, *window_) : 0;
      for (const unsigned bit : Bits{part.mask & ~closed}) {
        const Amount used = window_ ? holds_.peak_share({part.word, bit}, *window_) : 0;
        left += std::max<Amount>(tree_.run_at({part.word, bit}).size - used, 0);
      }
    }
    return left;
  }

  const Tree& tree_;
  const Holds& holds_;
  const Request& request_;
  const Entry& slot_;
  std::optional<Window> window_;
};

std::string reason_for(const Explanation::PodSet& pods, const Entry* level, bool is_empty) {
  const std::string place = level == nullptr ? "" : " in one " + level->type;
  if (pods.room >= pods.least) {
    return fmt::format("each set of pods has room by itself, but not all together{}", place);
  }
  const std::string_view when = is_empty ? ", even on the empty cluster" : "";
  if (pods.room == 0) {
    return fmt::format("no node can take a pod of {}{}", quote_briefly(pods.name), when);
  }
  return fmt::format("needs {} pods of {}{}; there is room for {}{}", pods.least,
                     quote_briefly(pods.name), place, pods.room, when);
}

}  // namespace

bool asks_for_pods(const Graph& graph, const Request& request) {
  if (!is_cluster(graph) || request.resources.empty()) return false;
  const std::vector<Entry>& slots = slots_in(request);
  return !slots.empty() && std::ranges::all_of(slots, &Entry::on_one_node);
}

std::string survey_pods(const Engine& engine, const Request& request, std::optional<Window> window,
                        Explanation& explanation) {
  for (const Entry& slot : slots_in(request)) {
    explanation.pod_sets.push_back(RoomSurvey(engine, request, slot, window).take());
  }
  const auto slack = [](const Explanation::PodSet& pods) {
    return pods.least == 0 ? kUnbounded : pods.room / pods.least;
  };
  const Explanation::PodSet& hardest = *std::ranges::min_element(explanation.pod_sets, {}, slack);
  explanation.nodes = engine.tree().facts(kNode).vertices;
  explanation.fitting_nodes = hardest.fitting_nodes;
  explanation.causes = hardest.causes;
  return reason_for(hardest, level_in(request), !window);
}

}  // namespace rq::kube
