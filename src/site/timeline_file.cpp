#include "site/timeline_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/spelling.hpp"
#include "flux/jobspec.hpp"
#include "kube/manifest.hpp"
#include "kube/pod_set.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxTimelineValues = 4'000'000;
constexpr Time kDefaultTail = 1800;

constexpr std::string_view kTimelineKeys[] = {"timeline", "until"};
constexpr std::string_view kApplyKeys[] = {"apply", "at", "every", "times", "name", "run", "gang"};
constexpr std::string_view kResizeKeys[] = {"resize", "at", "every", "times", "slot", "by", "to"};
constexpr std::string_view kDeleteKeys[] = {"delete", "at"};

Amount read_between(Value value, Amount least, Amount most) {
  const std::optional<Amount> number = value.try_integer();
  if (number && *number >= least && *number <= most) return *number;
  value.fail_expecting(fmt::format("an integer from {} to {}", least, most));
}

class TimelineReader {
 public:
  TimelineReader(const Input& input, const Graph& graph, kube::CatalogPtr catalog)
      : graph_(graph), catalog_(std::move(catalog)), trace_{input.name, "timeline"} {}

  Trace read(Value root) {
    root.allow_keys(kTimelineKeys);
    std::vector<Occasion> occasions;
    for (const Value item : root.at("timeline").items()) list_occasions(item, occasions);
    std::ranges::stable_sort(occasions, {}, &Occasion::time);
    for (const Occasion& occasion : occasions) {
      now_ = occasion.time;
      if (occasion.item.find("apply")) {
        apply(occasion);
      } else if (occasion.item.find("resize")) {
        resize(occasion.item);
      } else {
        for (Instance* const one : instances_named(occasion.item.at("delete"))) remove(*one);
      }
    }
    if (trace_.jobs.empty()) root.at("timeline").fail("it makes no pods");
    Time until = std::min(now_ + kDefaultTail, kHorizon - 1);
    if (const auto given = root.find("until")) {
      until = std::min(given->parsed_by(parse_duration), kHorizon - 1);
      if (until <= now_) {
        given->fail(fmt::format("`until` must be after the last event, at {} s", now_));
      }
    }
    script_.tail = until - trace_.jobs.back().submit;
    trace_.script = std::make_shared<const TraceScript>(std::move(script_));
    return std::move(trace_);
  }

 private:
  struct Occasion {
    Time time;
    Value item;
    /// From 1, or 0 if the item does not repeat.
    Amount turn;
  };
  /// What a job is made from.
  struct Pattern {
    std::string label;
    std::uint32_t demand;
    std::uint32_t queue;
    std::int32_t priority;
  };
  /// A set of pods, each of which is a job unless it is among the `in_gang`.
  struct PodPattern : Pattern {
    Amount initial = 0;
    Amount in_gang = 0;
    Amount least = 0;
    /// Empty if it may have any size.
    std::optional<Count> range = {};
  };
  struct Blueprint {
    std::vector<Pattern> gangs;
    std::vector<PodPattern> sets;
  };
  /// One application of a manifest.
  struct Instance {
    std::string name;
    const Blueprint* blueprint;
    Time run;
    /// Its jobs, as indexes into the trace's. The pods are by set.
    std::vector<std::size_t> gangs = {};
    std::vector<std::vector<std::size_t>> pods = {};
    std::size_t pods_made = 0;
    bool is_deleted = false;
  };

  static void list_occasions(Value item, std::vector<Occasion>& occasions) {
    if (item.find("apply")) {
      item.allow_keys(kApplyKeys);
    } else if (item.find("resize")) {
      item.allow_keys(kResizeKeys);
    } else if (item.find("delete")) {
      item.allow_keys(kDeleteKeys);
    } else {
      item.fail("an event needs `apply`, `resize` or `delete`");
    }
    const Time at = item.find("at") ? item.at("at").parsed_by(parse_duration) : 0;
    const bool repeats = item.find("every") || item.find("times");
    const Amount times = repeats ? read_between(item.at("times"), 1, kMaxTimelinePods) : 1;
    const Time every = item.find("every") ? item.at("every").parsed_by(parse_duration) : 0;
    if (at + (times - 1) * every >= kHorizon - 1) item.fail("it goes on for over a hundred years");
    if (occasions.size() + times > kMaxTimelinePods) {
      item.fail(fmt::format("a timeline can have at most {} events", kMaxTimelinePods));
    }
    for (Amount i = 0; i < times; ++i) {
      occasions.push_back({at + i * every, item, repeats ? i + 1 : 0});
    }
  }

  Pattern add_pattern(std::string label, Request request, const Request& whole) {
    JobDemand demand;
    Amount tasks = 0;
    for (const Entry& set : slots_among(request.resources)) {
      const Amount pods = set.count.min();
      const auto total = [&](std::string_view resource) {
        const kube::Quantity* const one = kube::pod_tag(set.tag).pod->request.find(resource);
        return one == nullptr ? kube::Quantity() : one->times(pods);
      };
      tasks += pods;
      demand.millicores = saturating_add(demand.millicores, total("cpu").thousandths());
      demand.memory_mib += divide_rounding_up(total("memory").whole(), 1 << 20);
      demand.milligpus = saturating_add(demand.milligpus, total("nvidia.com/gpu").thousandths());
    }
    request.source = whole.source;
    request.doubts = whole.doubts;
    request.may_preempt = whole.may_preempt;
    request.duration = 0;
    trace_.demands.push_back(std::move(demand));
    script_.tasks.push_back(tasks);
    script_.requests.push_back(std::move(request));
    deadlines_.push_back(whole.duration);

    auto queue = std::ranges::find(trace_.queues, whole.queue);
    if (queue == trace_.queues.end()) queue = trace_.queues.insert(queue, whole.queue);
    const Amount priority = parse_integer(whole.priority).value_or(0);
    return {std::move(label), static_cast<std::uint32_t>(trace_.demands.size() - 1),
            static_cast<std::uint32_t>(queue - trace_.queues.begin()),
            static_cast<std::int32_t>(std::clamp<Amount>(priority, INT32_MIN, INT32_MAX))};
  }

  void add_workload(const kube::WorkloadRequest& workload, bool is_gang, Blueprint& blueprint) {
    const Request whole = for_a_queue(workload.request);
    // Pods that must share a domain start all together, and no others can follow them there.
    const bool is_confined = !whole.resources.front().on_one_node;
    Request gang = whole;
    slots_among(gang.resources).clear();
    for (const Entry& set : slots_among(whole.resources)) {
      const kube::PodTag& tag = kube::pod_tag(set.tag);
      PodPattern pods{add_pattern(set.label, kube::request_like(tag, tag.catalog, graph_), whole)};
      pods.initial = set.is_dormant ? 0 : set.count.max();
      if (is_gang && !set.is_optional) pods.in_gang = set.count.min();
      if (is_confined) pods.in_gang = pods.initial;
      pods.range = is_confined ? Count(std::max<Amount>(pods.initial, 1)) : set.resize_range;
      pods.least = std::max(pods.in_gang, pods.range && !set.is_optional ? pods.range->min() : 0);
      if (pods.in_gang > 0) {
        Entry& member =
            (is_confined ? gang.resources.front().with : gang.resources).emplace_back(set);
        member.count = Count(pods.in_gang);
        member.is_optional = false;
      }
      if (!is_confined || pods.in_gang > 0) blueprint.sets.push_back(std::move(pods));
    }
    if (gang.resources.empty()) return;
    blueprint.gangs.push_back(add_pattern(workload.name, itemized(std::move(gang)), whole));
  }

  const Blueprint& blueprint_of(Value item) {
    const Value name = item.at("apply");
    const std::string path =
        (std::filesystem::path(trace_.source).parent_path() / name.text()).string();
    std::optional<bool> is_gang;
    if (const auto given = item.find("gang")) is_gang = given->boolean();
    const auto [known, is_new] = blueprints_.try_emplace({path, is_gang});
    if (!is_new) return known->second;

    const Document document = Document::parse(
        name.parsed_by([&](std::string_view) { return read_input(path, kMaxJobspecBytes); }),
        kMaxJobspecValues);
    if (!kube::has_objects(document)) name.fail(path + " holds no Kubernetes object");
    const bool has_gangs = std::ranges::any_of(kube::objects_in(document), [](const auto& object) {
      return object.kind == "PodGroup" || object.group == "batch.volcano.sh";
    });
    for (const kube::WorkloadRequest& workload :
         kube::read_each_workload({&document, 1}, catalog_, graph_, trace_.warnings)) {
      if (workload.kind == "DaemonSet") {
        name.fail("a timeline cannot apply a DaemonSet; load its pods with --pods");
      }
      for (const std::string& warning : workload.request.warnings) {
        // A node group may have what no node does; if none has, the pods are refused.
        if (warning.find(": no node has ") == std::string::npos) trace_.warnings.push_back(warning);
      }
      if (!workload.request.doubts.empty()) throw Error(workload.request.doubts.front());
      if (workload.request.resources.empty()) continue;
      add_workload(workload, is_gang.value_or(has_gangs || !workload.request.queue.empty()),
                   known->second);
    }
    if (known->second.sets.empty()) name.fail(path + " makes no pods");
    return known->second;
  }

  std::size_t add_job(const Pattern& pattern, const std::string& name, Time run, Value item) {
    if (trace_.jobs.size() == kMaxTimelinePods) {
      item.fail(fmt::format("a timeline can make at most {} pods", kMaxTimelinePods));
    }
    const Time deadline = deadlines_[pattern.demand] > 0 ? deadlines_[pattern.demand] : kHorizon;
    trace_.names += name;
    trace_.jobs.push_back({.submit = now_,
                           .arrival = now_,
                           .run = std::min(run, deadline),
                           .estimate = std::min(run, deadline),
                           .demand = pattern.demand,
                           .queue = pattern.queue,
                           .priority = pattern.priority,
                           .name_end = static_cast<std::uint32_t>(trace_.names.size()),
                           .timed_out = run > deadline});
    script_.lifetimes.push_back(kHorizon);
    return trace_.jobs.size() - 1;
  }

  void delete_job(std::size_t job) { script_.lifetimes[job] = now_ - trace_.jobs[job].submit; }

  /// The newest go first.
  void set_size(Instance& instance, std::size_t set, Amount count, Value item) {
    const PodPattern& pattern = instance.blueprint->sets[set];
    std::vector<std::size_t>& pods = instance.pods[set];
    for (; std::ssize(pods) > count - pattern.in_gang; pods.pop_back()) delete_job(pods.back());
    while (std::ssize(pods) < count - pattern.in_gang) {
      const std::string name =
          fmt::format("{}/{:.253}-{}", instance.name, pattern.label, ++instance.pods_made);
      pods.push_back(add_job(pattern, name, instance.run, item));
    }
  }

  void apply(const Occasion& occasion) {
    constexpr std::size_t kLongestName = 253;
    const Value item = occasion.item;
    const Blueprint& blueprint = blueprint_of(item);
    const std::string family = item.find("name")
                                   ? std::string(item.at("name").text())
                                   : std::filesystem::path(item.at("apply").text()).stem().string();
    if (family.size() > kLongestName) item.fail("a name can have at most 253 characters");
    const std::string name =
        occasion.turn == 0 ? family : fmt::format("{}-{}", family, occasion.turn);
    const auto is_namesake = [&](const Instance* one) { return one->name == name; };
    if (std::ranges::any_of(live_instances(name), is_namesake)) {
      item.fail(
          fmt::format("{} is there already; give this one another `name`", quote_briefly(name)));
    }
    const Time run = item.find("run") ? item.at("run").parsed_by(parse_duration) : kHorizon;
    if (run == 0) item.at("run").fail_expecting("at least a second");

    Instance& instance = instances_.emplace_back(Instance{name, &blueprint, run});
    by_name_[name].push_back(&instance);
    if (name != family) by_name_[family].push_back(&instance);
    for (const Pattern& gang : blueprint.gangs) {
      instance.gangs.push_back(
          add_job(gang, fmt::format("{}/{:.253}", name, gang.label), run, item));
    }
    instance.pods.resize(blueprint.sets.size());
    for (std::size_t set = 0; set < blueprint.sets.size(); ++set) {
      set_size(instance, set, blueprint.sets[set].initial, item);
    }
    count_work(blueprint.sets.size(), item);
  }

  const std::vector<Instance*>& live_instances(const std::string& name) {
    std::vector<Instance*>& all = by_name_[name];
    std::erase_if(all, [](const Instance* one) { return one->is_deleted; });
    return all;
  }

  /// Events that make no pod still take time.
  void count_work(std::size_t steps, Value item) {
    if ((work_ += steps) > 10 * kMaxTimelinePods) {
      item.fail(
          fmt::format("a timeline can size sets of pods at most {} times", 10 * kMaxTimelinePods));
    }
  }

  const std::vector<Instance*>& instances_named(Value name) {
    const std::vector<Instance*>& live = live_instances(std::string(name.text()));
    count_work(live.size(), name);
    if (!live.empty()) return live;
    std::vector<std::string_view> known;
    for (const auto& [other, all] : by_name_) {
      if (!all.empty()) known.push_back(other);
    }
    name.fail(fmt::format("nothing is named {} at {} s{}", quote_briefly(name.text()), now_,
                          did_you_mean(name.text(), known)));
  }

  static std::size_t set_to_resize(const Blueprint& blueprint, Value item) {
    std::vector<std::string_view> labels;
    std::vector<std::size_t> varying;
    for (const PodPattern& set : blueprint.sets) {
      if (!set.range || set.range->max() > set.least) varying.push_back(labels.size());
      labels.push_back(set.label);
    }
    if (const auto slot = item.find("slot")) {
      return slot->parsed_by(
          [&](std::string_view text) { return check_choice("slot", text, labels); });
    }
    if (varying.empty()) item.fail("it has no set of pods that can be resized");
    if (varying.size() > 1) item.fail("it has several sets of pods; name one with `slot`");
    return varying.front();
  }

  /// As its controller would, it holds a set within its bounds.
  void resize(Value item) {
    constexpr Amount kMost = kMaxTimelinePods;
    const std::optional<Value> by = item.find("by");
    if (by.has_value() == item.find("to").has_value()) {
      item.fail("a resize has either `by` or `to`");
    }
    for (Instance* const instance : instances_named(item.at("resize"))) {
      const std::size_t set = set_to_resize(*instance->blueprint, item);
      const PodPattern& pattern = instance->blueprint->sets[set];
      const Amount present = pattern.in_gang + std::ssize(instance->pods[set]);
      const Amount wanted =
          by ? present + read_between(*by, -kMost, kMost) : read_between(item.at("to"), 0, kMost);
      Amount count = wanted;
      if (pattern.range) {
        count = wanted < pattern.range->min() ? 0 : pattern.range->largest_within(wanted);
      }
      count = std::max(count, pattern.least);
      if (count != wanted && held_back_.insert(item.line()).second) {
        trace_.warnings.push_back(
            item.located(fmt::format("at {} s the bounds of {} hold it at {}, and not {}", now_,
                                     quote_briefly(pattern.label), counted(count, "pod"), wanted)));
      }
      set_size(*instance, set, count, item);
    }
  }

  void remove(Instance& instance) {
    instance.is_deleted = true;
    for (const std::size_t job : instance.gangs) delete_job(job);
    for (const std::vector<std::size_t>& pods : instance.pods) {
      for (const std::size_t job : pods) delete_job(job);
    }
  }

  const Graph& graph_;
  kube::CatalogPtr catalog_;
  Trace trace_;
  TraceScript script_;
  /// By demand; 0 for none.
  std::vector<Time> deadlines_;
  std::map<std::pair<std::string, std::optional<bool>>, Blueprint> blueprints_;
  std::deque<Instance> instances_;
  /// By their own names, and by that of the event which repeats them.
  std::map<std::string, std::vector<Instance*>> by_name_;
  /// The lines that have been warned of.
  std::set<int> held_back_;
  std::size_t work_ = 0;
  Time now_ = 0;
};

}  // namespace

bool is_timeline(const Input& input) {
  // Other traces may be long, and the key comes early.
  const std::string_view head = std::string_view(input.text).substr(0, 1 << 14);
  const std::size_t start = head.find_first_not_of(" \t\n");
  if (start != std::string_view::npos && head[start] == '{') {
    return head.find("\"timeline\"") != std::string_view::npos ||
           head.find("timeline:") != std::string_view::npos;
  }
  return head.starts_with("timeline:") || head.find("\ntimeline:") != std::string_view::npos;
}

Trace read_timeline(const Input& input, const Graph& graph, const kube::CatalogPtr& catalog) {
  const Document document = Document::parse(input, kMaxTimelineValues);
  if (document.roots().items().size() != 1) {
    throw Error(input.name, 0, "a timeline is one YAML document");
  }
  return TimelineReader(input, graph, catalog).read(document.roots().items()[0]);
}

}  // namespace rq
