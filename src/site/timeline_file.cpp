#include "site/timeline_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <set>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "site/timeline_blueprint.hpp"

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
      : trace_{input.name, "timeline"}, manifests_{graph, std::move(catalog), trace_, script_} {}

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

  const Blueprint& blueprint_of(Value item) {
    const Value name = item.at("apply");
    const std::string path =
        (std::filesystem::path(trace_.source).parent_path() / name.text()).string();
    std::optional<bool> is_gang;
    if (const auto given = item.find("gang")) is_gang = given->boolean();
    const auto [known, is_new] = blueprints_.try_emplace({path, is_gang});
    if (is_new) known->second = manifests_.read(path, name, is_gang);
    return known->second;
  }

  std::size_t add_job(const JobPattern& pattern, const std::string& name, Time run, Value item) {
    if (trace_.jobs.size() == kMaxTimelinePods) {
      item.fail(fmt::format("a timeline can make at most {} pods", kMaxTimelinePods));
    }

    trace_.names += name;
    trace_.jobs.push_back({.submit = now_,
                           .arrival = now_,
                           .run = std::min(run, pattern.deadline),
                           .estimate = std::min(run, pattern.deadline),
                           .demand = pattern.demand,
                           .queue = pattern.queue,
                           .priority = pattern.priority,
                           .name_end = static_cast<std::uint32_t>(trace_.names.size()),
                           .timed_out = run > pattern.deadline});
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
    const auto has_that_name = [&](const Instance* one) { return one->name == name; };
    if (std::ranges::any_of(live_instances(name), has_that_name)) {
      item.fail(
          fmt::format("{} is there already; give this one another `name`", quote_briefly(name)));
    }
    const Time run = item.find("run") ? item.at("run").parsed_by(parse_duration) : kHorizon;
    if (run == 0) item.at("run").fail_expecting("at least a second");

    Instance& instance = instances_.emplace_back(Instance{name, &blueprint, run});
    by_name_[name].push_back(&instance);
    if (name != family) by_name_[family].push_back(&instance);
    for (const JobPattern& gang : blueprint.gangs) {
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

  Trace trace_;
  TraceScript script_;
  BlueprintReader manifests_;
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
  // Only the first key is looked at, since another trace may be long and have the word anywhere.
  std::string_view rest = input.text;
  while (!rest.empty()) {
    const std::string_view line = trim(take_until(rest, '\n'), " \t{-");
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t colon = line.find(':');
    return colon != std::string_view::npos &&
           std::ranges::count(kTimelineKeys, trim(line.substr(0, colon), " \"'")) > 0;
  }
  return false;
}

Trace read_timeline(const Input& input, const Graph& graph, const kube::CatalogPtr& catalog) {
  const Document document = Document::parse(input, kMaxTimelineValues);
  if (document.roots().items().size() != 1) {
    throw Error(input.name, 0, "a timeline is one YAML document");
  }
  return TimelineReader(input, graph, catalog).read(document.roots().items()[0]);
}

}  // namespace rq
