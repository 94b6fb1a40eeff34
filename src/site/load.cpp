#include "site/load.hpp"

#include <algorithm>
#include <array>

#include "base/spelling.hpp"
#include "flux/grug.hpp"
#include "flux/hwloc.hpp"
#include "flux/jgf.hpp"
#include "flux/loading.hpp"
#include "flux/rv1.hpp"
#include "kube/dump.hpp"
#include "kube/filter/taints.hpp"
#include "kube/manifest.hpp"
#include "kube/referee.hpp"
#include "site/own_output.hpp"
#include "slurm/cluster.hpp"
#include "slurm/neutral/machine.hpp"
#include "traces/readers.hpp"

namespace rq {
namespace {

struct Format {
  std::string_view name;
  Graph (*read)(const Input&, const LoadOptions&, Warnings&);
};

Graph read_slurm_nodes(const Input& input, const LoadOptions& options, Warnings& warnings) {
  return slurm::make_graph(slurm::read_cluster(input, {}, warnings).config, options);
}

constexpr std::array kFormats = {
    Format{"grug", read_grug},
    Format{"jgf", read_jgf},
    Format{"jgf_shorthand", read_jgf},
    Format{"hwloc", read_hwloc},
    Format{"rv1exec", read_rv1exec},
    Format{"rv1exec_force", read_rv1exec_force},
    Format{"kubernetes", kube::read_cluster},
    Format{"openb", read_openb_nodes},
    Format{"slurm", read_slurm_nodes},
};

constexpr auto kFormatNames = [] {
  std::array<std::string_view, kFormats.size()> names;
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  return names;
}();

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::size_t kNowhere = std::string_view::npos;

/// Goes by the first element. What is not hwloc's is left to the GRUG reader to judge.
std::string_view xml_format(std::string_view text) {
  for (std::size_t at = text.find('<'); at != kNowhere; at = text.find('<', at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    if (rest.starts_with("!--")) {
      at = text.find("-->", at);
      if (at == kNowhere) break;
    } else if (!rest.starts_with('?') && !rest.starts_with('!')) {
      return rest.starts_with("topology") ? "hwloc" : "grug";
    }
  }
  return "grug";
}

/// Goes by the first telling key of the top object, which is seldom far in. Without one, the JGF
/// reader is best placed to say what is wrong.
std::string_view json_format(std::string_view text) {
  std::string_view guess = "jgf";
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c != '"') continue;
    const std::size_t start = ++at;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    const std::size_t next = text.find_first_not_of(kBlanks, at + 1);
    if (depth != 1 || next == kNowhere || text[next] != ':') continue;
    const std::string_view key = text.substr(start, at - start);
    if (key == "graph") return "jgf";
    if (key == "execution" || key == "R_lite") return "rv1exec";
    if (key == "apiVersion" || key == "items") return "kubernetes";
    if (key == "kind") guess = "kubernetes";
  }
  return guess;
}

std::string_view format_of(const Input& input) {
  const std::size_t start = input.text.find_first_not_of(kBlanks);
  if (start == kNowhere) throw Error(input.name, 0, "the file is empty");
  if (slurm::describes_a_cluster(input)) return "slurm";
  if (input.text[start] == '<') return xml_format(input.text);
  if (input.text[start] == '{') return json_format(input.text);
  if (is_openb_node_list(input)) return "openb";
  if (input.text.find("apiVersion") != kNowhere) return "kubernetes";
  throw input.error_at(start,
                       "not a machine description: expected XML (GRUG or hwloc) or a JSON object "
                       "(JGF or R version 1), Kubernetes nodes in JSON or YAML, or a slurm.conf");
}

/// A slip in the allowlist would drop a whole type in silence.
void warn_of_absent_types(const Graph& graph, const LoadOptions& options, const std::string& file,
                          Warnings& warnings) {
  std::vector<std::string_view> known;
  for (TypeId type = 0; type < graph.type_count(); ++type) known.push_back(graph.type_name(type));
  for (const std::string& name : options.allowlist) {
    if (graph.find_type(name) || std::ranges::count(graph.kinds(), name, &Kind::basename) > 0) {
      continue;
    }
    warnings.push_back(Error::located(
        file, 0,
        "--load-allowlist: the machine has no " + quote_briefly(name) + did_you_mean(name, known)));
  }
}

Graph read_machine(const Input& input, std::string_view format, const LoadOptions& options,
                   Warnings& warnings, kube::Dump* dump) {
  if (format.empty()) format = format_of(input);
  const Format& chosen = kFormats[check_choice("load format", format, kFormatNames)];
  if (!options.topology.empty() && format != "kubernetes") {
    throw Error(input.name, 0, "--topology applies only to Kubernetes nodes");
  }
  if (dump != nullptr && format == "kubernetes") {
    dump->add(input, warnings, true);
    return load_graph(*dump, input.name, options, warnings);
  }
  Graph graph = chosen.read(input, options, warnings);
  warn_of_absent_types(graph, options, input.name, warnings);
  warn_of_shared_path(graph, 0, input.name, warnings);
  return graph;
}

}  // namespace

std::span<const std::string_view> load_format_names() { return kFormatNames; }

bool has_kubernetes_objects(const Input& input) {
  return input.text.find("apiVersion") != kNowhere && format_of(input) == "kubernetes";
}

Graph load_graph(const Input& input, std::string_view format, const LoadOptions& options,
                 Warnings& warnings, kube::Dump* dump) {
  const std::optional<Input> found = found_part(input);
  try {
    return read_machine(found ? *found : input, format, options, warnings, dump);
  } catch (const Error&) {
    refuse_own_output(input);
    throw;
  }
}

Graph load_graph(const kube::Dump& dump, const std::string& name, const LoadOptions& options,
                 Warnings& warnings) {
  Graph graph = dump.make_graph(name, options, warnings);
  warn_of_absent_types(graph, options, name, warnings);
  warn_of_shared_path(graph, 0, name, warnings);
  return graph;
}

const System& system_of(const Graph& graph) {
  static const System plain;
  static const System kubernetes{
      .vocabulary = {"pod", kube::kPodsType, "cluster", "allocatable", kube::resource_name,
                     kube::amount_text, kube::rough_amount_text},
      .filter = [] { return kube::taint_filter({}); },
      .adapt = kube::adapt_to_cluster,
      .make_referee = kube::PodReferee::make};
  static const System slurm_cluster{.make_referee = slurm::make_referee};
  if (slurm::is_cluster(graph)) return slurm_cluster;
  return kube::is_cluster(graph) ? kubernetes : plain;
}

Settings settings_for(const Graph& graph, Settings settings) {
  const System& system = system_of(graph);
  settings.vocabulary = system.vocabulary;
  settings.make_referee = system.make_referee;
  return settings;
}

Graph built_in_machine() {
  Recipe recipe{"built-in machine", {{.type = "cluster", .basename = "tiny", .root = true}}, {}};
  const auto add = [&](std::size_t parent, Amount count, RecipeVertex vertex) {
    vertex.basename = vertex.type;
    recipe.edges.push_back(
        {.source = parent, .target = recipe.vertices.size(), .multi_scale = count});
    recipe.vertices.push_back(std::move(vertex));
    return recipe.edges.back().target;
  };
  const std::size_t rack = add(0, 1, {.type = "rack"});
  const std::size_t node = add(rack, 2, {.type = "node"});
  const std::size_t socket = add(node, 2, {.type = "socket"});
  const std::size_t first_leaf_edge = recipe.edges.size();
  add(socket, 8, {.type = "core"});
  add(socket, 1, {.type = "gpu"});
  add(socket, 2, {.type = "memory", .size = 16, .unit = "GB"});
  // Leaves are numbered across the node.
  for (RecipeEdge& edge : std::span(recipe.edges).subspan(first_leaf_edge)) edge.id_scope = 1;

  Warnings none;
  return expand_recipe(recipe, {}, none);
}

}  // namespace rq
