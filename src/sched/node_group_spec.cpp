#include "sched/node_group_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"
#include "io/json_writer.hpp"
#include "sched/scenario_spec.hpp"

namespace rq {
namespace {

constexpr std::string_view kGroupKeys[] = {
    "name", "like", "cores", "memory", "gpus",         "labels",   "taints",  "members",
    "min",  "max",  "nodes", "price",  "hourly-price", "start-up", "priority"};
constexpr std::string_view kOfferKeys[] = {"name", "like",  "cores", "memory",
                                           "gpus", "price", "max",   "hourly-price"};
constexpr std::string_view kAutoscalerKeys[] = {
    "expander",      "scan-interval",   "scale-down", "utilization-threshold",
    "unneeded-time", "delay-after-add", "parallelism"};
/// In the order of the enumeration.
constexpr std::string_view kExpanders[] = {"least-waste", "most-pods", "least-nodes",
                                           "price",       "priority",  "random"};

Amount read_node_count(Value value, Amount least = 0) {
  const std::optional<Amount> count = value.try_integer();
  if (!count || *count < least || *count > kMaxGroupNodes) {
    value.fail_expecting(fmt::format("an integer from {} to {}", least, kMaxGroupNodes));
  }
  return *count;
}

double read_price(Value value) {
  const std::optional<double> price = value.try_number();
  if (!price || *price < 1e-6 || *price > 1e12) {
    value.fail_expecting("a number from 0.000001 to 10^12, without a currency");
  }
  return *price;
}

std::string read_word(Value value) {
  const auto is_odd = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (value.text().empty() || std::ranges::any_of(value.text(), is_odd)) {
    value.fail_expecting("a name");
  }
  return std::string(value.text());
}

void read_description(Value value, NodeGroupSpec& group) {
  if (const auto like = value.find("like")) group.like = read_word(*like);
  if (const auto cores = value.find("cores")) {
    if (!group.like.empty()) cores->fail("a node is `like` another or has `cores`, not both");
    group.cpus = read_cpus(*cores);
    if (group.cpus > 1e6) cores->fail_expecting("at most 1000000");
  }
  for (const std::string_view key : {"memory", "gpus", "labels", "taints"}) {
    const auto found = value.find(key);
    if (found && group.cpus == 0) found->fail(fmt::format("`{}` goes with `cores`", key));
  }
  if (const auto memory = value.find("memory")) group.memory_mib = read_mebibytes(*memory);
  if (const auto gpus = value.find("gpus")) group.gpus = read_node_count(*gpus);
  if (const auto labels = value.find("labels")) {
    for (const Member label : labels->members()) {
      group.labels[read_word(label.key)] = label.value.is_null() ? "" : label.value.text();
    }
  }
  if (const auto taints = value.find("taints")) {
    for (const Value taint : taints->items()) group.taints.push_back(read_word(taint));
  }
}

NodeGroupSpec read_node_group(Value value) {
  NodeGroupSpec group;
  if (const auto name = value.find("name")) group.name = read_word(*name);
  if (group.name.find('/') != std::string::npos) value.fail("a group's name cannot contain '/'");
  read_description(value, group);
  if (const auto members = value.find("members")) {
    members->parsed_by([](std::string_view text) { Hostlist::parse(text); });
    group.members = members->text();
  }
  if (const auto least = value.find("min")) group.least = read_node_count(*least);
  if (const auto most = value.find("max")) group.most = read_node_count(*most, group.least);
  if (const auto nodes = value.find("nodes")) {
    group.nodes = read_node_count(*nodes, group.least);
    if (group.most && group.nodes > group.most) nodes->fail("`nodes` is above `max`");
  }
  if (const auto price = value.find("price")) group.price = read_price(*price);
  if (const auto price = value.find("hourly-price")) group.hourly_price = read_price(*price);
  if (const auto time = value.find("start-up")) group.start_up = time->parsed_by(parse_duration);
  if (const auto priority = value.find("priority")) group.priority = priority->integer();
  return group;
}

std::vector<Expander> read_expanders(Value value) {
  std::vector<Expander> expanders;
  const auto add = [&](std::string_view text) {
    for (const std::string_view name : split(text, ", ")) {
      expanders.push_back(static_cast<Expander>(check_choice("expander", name, kExpanders)));
    }
  };
  if (value.is_list()) {
    for (const Value item : value.items()) item.parsed_by(add);
  } else {
    value.parsed_by(add);
  }
  if (expanders.empty()) value.fail_expecting("the name of an expander");
  return expanders;
}

}  // namespace

std::vector<NodeGroupSpec> read_node_groups(Value list, const std::string& file) {
  if (list.items().size() > kMaxNodeGroups) {
    list.fail(fmt::format("there can be at most {} node groups", kMaxNodeGroups));
  }
  std::vector<NodeGroupSpec> groups;
  for (const Value item : list.items()) {
    item.allow_keys(kGroupKeys);
    if (std::ranges::count(groups, item.at("name").text(), &NodeGroupSpec::name) > 0) {
      item.fail("there is already a node group named " + quote_briefly(item.at("name").text()));
    }
    groups.push_back(read_node_group(item));
    groups.back().source = file;
    groups.back().line = item.line();
  }
  if (groups.empty()) list.fail("no node group is declared");
  return groups;
}

AutoscalerSpec read_autoscaler(Value value) {
  if (!value.is_map()) return {.is_on = value.boolean()};
  value.allow_keys(kAutoscalerKeys);
  AutoscalerSpec spec;
  if (const auto expander = value.find("expander")) spec.expanders = read_expanders(*expander);
  for (const auto& [key, time] : {std::pair("scan-interval", &spec.scan_interval),
                                  std::pair("unneeded-time", &spec.unneeded_time),
                                  std::pair("delay-after-add", &spec.delay_after_add)}) {
    if (const auto found = value.find(key)) *time = found->parsed_by(parse_duration);
  }
  if (spec.scan_interval == 0) value.at("scan-interval").fail_expecting("at least a second");
  if (const auto down = value.find("scale-down")) spec.scales_down = down->boolean();
  if (const auto share = value.find("utilization-threshold")) {
    spec.threshold = share->try_number().value_or(-1);
    if (spec.threshold < 0 || spec.threshold > 1) share->fail_expecting("a number from 0 to 1");
  }
  if (const auto most = value.find("parallelism")) spec.parallelism = read_node_count(*most, 1);
  return spec;
}

NodeGroupSpec parse_offer(std::string_view text) {
  // The keys are a file's, so its reader judges them.
  Input input{"--add", ""};
  JsonWriter json(input.text);
  json.begin_object();
  bool is_first = true;
  for (std::string_view part : split(text, ",")) {
    if (part.find('=') != std::string_view::npos) {
      const std::string key = lower_case(trim(take_until(part, '='), " "));
      json.member(key, trim(part, " "));
    } else if (is_first) {
      json.member("name", trim(part, " "));
    } else {
      throw Error("--add takes KEY=VALUE,... such as like=m001,price=9.5, not " +
                  quote_briefly(text));
    }
    is_first = false;
  }
  json.end_object();
  try {
    const Document document = Document::parse(input);
    const Value root = document.roots().items()[0];
    root.allow_keys(kOfferKeys);
    NodeGroupSpec offer = read_node_group(root);
    if (offer.name.empty() && offer.like.empty() && offer.cpus == 0) {
      root.fail("say what to add, with like=NODE or cores=N");
    }
    offer.is_offer = true;
    offer.source = input.name;
    return offer;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    throw Error(fmt::format("--add {}:{}", quote_briefly(text), message.substr(message.find(' '))));
  }
}

}  // namespace rq
