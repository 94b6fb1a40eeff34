#include "slurm/read/config_reader.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "io/given_files.hpp"
#include "slurm/cluster.hpp"

namespace rq::slurm {
namespace {

using NodeSets = std::map<std::string, NodeSet>;

/// Calls `visit` with each record of that head, with the DEFAULT lines so far laid under it.
template <typename Visit>
void for_each_with_defaults(std::span<const Record> records, std::string_view head, Visit visit) {
  Record defaults;
  for (const Record& record : records) {
    if (!record.head().is(head)) continue;
    if (equal_ignoring_case(record.head().value, "DEFAULT")) {
      defaults.append({record.file, {record.fields.begin() + 1, record.fields.end()}});
      if (defaults.find(head) != nullptr) {
        record.fail("", fmt::format("the line has {} twice", head));
      }
      continue;
    }
    Record whole = record;
    whole.fields.insert(whole.fields.begin() + 1, defaults.fields.begin(), defaults.fields.end());
    visit(whole);
  }
}

void add_nodes(const Record& record, LabelBudget& labels, Config& config) {
  std::vector<std::string> names;
  record.read("NodeName", names, expand_hosts);
  if (names.empty()) record.fail("NodeName", "NodeName is empty");
  if (std::ssize(config.nodes) + std::ssize(names) > kMaxNodes) {
    record.fail("NodeName", fmt::format("a cluster may have at most {} nodes", kMaxNodes));
  }
  Node node = read_node(record);
  for (const std::string& feature : node.features) labels.spend(feature, names.size());
  for (const Gres& gres : node.gres) labels.spend(gres.name + gres.type, names.size());
  if (labels.is_overspent()) {
    record.fail("", LabelBudget::refusal("features and generic resources"));
  }
  for (std::string& name : names) {
    if (name.find('/') != std::string::npos) record.fail("NodeName", "a node's name has a '/'");
    node.name = std::move(name);
    config.nodes.push_back(node);
  }
}

void put_nodes_in_order(std::span<const Record> records, Config& config) {
  if (config.nodes.empty()) throw Error(config.source, 0, "it has no NodeName");
  std::ranges::sort(config.nodes, precedes_naturally, &Node::name);
  const auto twice = std::ranges::adjacent_find(config.nodes, {}, &Node::name);
  if (twice == config.nodes.end()) return;
  const auto last = std::find_if(records.rbegin(), records.rend(), [&](const Record& record) {
    return record.head().is("NodeName") &&
           std::ranges::count(expand_hosts(record.text("NodeName")), twice->name) > 0;
  });
  last->fail("NodeName", "there is already a node named " + quote_briefly(twice->name));
}

NodeSet read_node_set(const Record& record, const Config& config) {
  NodeSet nodes = nodes_in(record, "Nodes", config);
  const std::string_view feature = record.text("Feature");
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    if (std::ranges::count(config.nodes[n].features, feature) > 0) nodes.set(n);
  }
  return nodes;
}

std::optional<Input> file_beside(const Input& input, std::string_view name) {
  const std::string path = path_beside(input.name, name);
  if (!input.version || !GivenFiles::exists(path)) return std::nullopt;
  return read_input(path, kMaxSlurmFileBytes);
}

void read_files_beside(const Input& input, const Record& settings, Config& config,
                       Warnings& warnings) {
  if (const std::optional<Input> gres = file_beside(input, "gres.conf")) {
    read_gres_conf(*gres, config);
  }
  if (file_beside(input, "topology.yaml")) {
    config.doubts.push_back(
        {Doubt::kStart, path_beside(input.name, "topology.yaml") + ": the file is not followed"});
  }
  if (!settings.lists("TopologyPlugin", "topology/tree")) return;
  const std::optional<Input> topology = file_beside(input, "topology.conf");
  if (topology) read_topology(*topology, config, warnings);
  if (!config.switches.empty()) return;
  config.doubts.push_back(
      {Doubt::kStart,
       settings.located("TopologyPlugin", topology ? "the topology.conf beside it has no switch"
                                                   : "there is no topology.conf beside it")});
}

void read_slurm_conf(const Input& input, Config& config, Warnings& warnings) {
  const std::vector<Record> records = read_conf_records(input);
  LabelBudget labels;
  for_each_with_defaults(records, "NodeName",
                         [&](const Record& record) { add_nodes(record, labels, config); });
  Record settings{input.name};
  for (const Record& record : records) {
    if (!lists_word("NodeName,PartitionName,NodeSet,DownNodes,FrontendName", record.head().key)) {
      settings.append(record);
    }
  }
  put_nodes_in_order(records, config);
  read_settings(settings, config, warnings);
  read_files_beside(input, settings, config, warnings);

  NodeSets sets;
  for (const Record& record : records) {
    if (record.head().is("NodeSet")) sets[record.head().value] = read_node_set(record, config);
    if (!record.head().is("DownNodes")) continue;
    for_each_node(nodes_in(record, "DownNodes", config), [&](std::size_t n) {
      config.nodes[n].is_down = !record.has("State") || is_closed_to_jobs(record);
    });
  }
  for_each_with_defaults(records, "PartitionName",
                         [&](const Record& record) { read_partition(record, sets, config); });
}

/// Such a listing names each node's partitions, and says nothing else of them.
void read_listed_nodes(std::span<const Record> records, Config& config, Warnings& warnings) {
  std::map<std::string, std::string> members;
  LabelBudget labels;
  for (const Record& record : records) {
    if (!record.head().is("NodeName")) record.fail("", "expected a listing of nodes");
    add_nodes(record, labels, config);
    for (const std::string& name : parse_list(record.text("Partitions"))) {
      members[name] += record.head().value + ",";
    }
  }
  put_nodes_in_order(records, config);
  for (const auto& [name, hosts] : members) {
    read_partition({config.source, {{"PartitionName", name}, {"Nodes", hosts}}}, {}, config);
  }
  if (members.size() == 1) config.default_partition = members.begin()->first;
  config.defaults.memory = {Memory::kCpu, 0};
  config.is_listing = true;
  warnings.push_back(Error::located(
      config.source, 0,
      "a listing of nodes has no defaults, limits, priorities or topology; slurm.conf has them"));
}

}  // namespace

NodeSet nodes_in(const Record& record, std::string_view key, const Config& config) {
  NodeSet nodes = config.no_nodes();
  record.read(key, nodes, [&](std::string_view hosts) { return config.nodes_named(hosts); });
  return nodes;
}

bool describes_a_cluster(const Input& input) {
  if (trim(input.text, " \t\n").starts_with('<')) return false;
  if (is_json(input)) {
    // Slurm's members come first in any node, and other machines' files are too large to search.
    const std::string_view start = std::string_view(input.text).substr(0, 16'384);
    return start.find("\"burstbuffer_network_address\"") != std::string_view::npos ||
           (start.find("\"real_memory\"") != std::string_view::npos &&
            start.find("\"nodes\"") != std::string_view::npos);
  }
  std::string_view rest = input.text;
  for (int line = 0; line < 5000 && !rest.empty(); ++line) {
    const std::string_view text = take_until(rest, '\n');
    const std::string key = lower_case(trim(text.substr(0, text.find('=')), " \t"));
    if (key.starts_with("apiversion") || key.starts_with("\"apiversion")) return false;
    if (key == "nodename" || key == "partitionname" || key == "clustername" ||
        key == "slurmctldhost" || key == "controlmachine" || key.starts_with("include ")) {
      return true;
    }
  }
  return false;
}

Config read_config(const Input& input, std::vector<Record>& listed, Warnings& warnings) {
  if (input.text.size() > kMaxSlurmFileBytes) {
    throw Error(input.name, 0, fmt::format("it is over {} MiB", kMaxSlurmFileBytes >> 20));
  }
  Config config{input.name};
  if (is_json(input) || input.text.find("CPUTot=") != std::string::npos) {
    listed = is_json(input) ? read_json_records(input) : read_scontrol_records(input, "NodeName");
    read_listed_nodes(listed, config, warnings);
  } else {
    read_slurm_conf(input, config, warnings);
  }
  return config;
}

}  // namespace rq::slurm
