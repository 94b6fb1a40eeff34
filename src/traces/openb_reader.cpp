// Reads the pods of the openb trace as jobs, and its nodes as a machine.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <set>

#include "traces/readers.hpp"
#include "traces/trace_builder.hpp"

namespace rq {
namespace {

using Column = CsvTable::Column;

/// Empty if the cell is.
std::optional<Amount> whole_number(const CsvTable& table, Column column) {
  const std::optional<double> value = table.number(column);
  if (!value) return std::nullopt;
  if (*value < 0 || *value != std::floor(*value)) table.fail_expecting(column, "a whole number");
  return static_cast<Amount>(*value);
}

Amount required_number(const CsvTable& table, Column column) {
  if (const std::optional<Amount> value = whole_number(table, column)) return *value;
  table.fail_expecting(column, "a whole number");
}

class NodeListReader {
 public:
  NodeListReader(CsvTable& table, const LoadOptions& options) : table_(table), options_(options) {}

  Graph read(Warnings& warnings) {
    graph_.set_root(kContainment, graph_.add_vertex(kind("cluster"), 0, -1));
    while (table_.next_row()) {
      if (table_.is_total_row()) {
        warnings.push_back(
            Error::located(table_.input().name, table_.line(), "a row of totals is left out"));
      } else {
        read_node();
      }
    }
    if (names_.empty()) table_.fail("there is no node");
    return std::move(graph_);
  }

 private:
  KindId kind(std::string_view type, Amount size = 1, std::string unit = {}, bool pool = false) {
    const std::string name(type);
    return graph_.add_kind({graph_.add_type(type), name, name, true, size, std::move(unit), pool});
  }

  /// Returns the parent itself if the type is not to be loaded.
  VertexId add(VertexId parent, KindId kind_id, std::int64_t id) {
    if (!options_.allows(graph_.type_name(graph_.kinds()[kind_id].type))) return parent;
    if (graph_.size() >= options_.max_vertices) {
      table_.fail(fmt::format("the machine has more than {} vertices", options_.max_vertices));
    }
    const VertexId vertex = graph_.add_vertex(kind_id, id, rank_);
    graph_.add_edges(kContainment, parent, vertex);
    return vertex;
  }

  void read_node() {
    const std::string_view name = table_.text(name_);
    if (name.empty() || name.find('/') != std::string_view::npos) {
      table_.fail_expecting(name_, "a node's name");
    }
    if (!names_.emplace(name).second) {
      table_.fail("there is already a node named " + quote_briefly(name));
    }
    const Amount millicores = required_number(table_, cpu_);
    const Amount memory = required_number(table_, memory_);
    const Amount gpus = whole_number(table_, gpus_).value_or(0);
    if (gpus > kMaxGpus) table_.fail_expecting(gpus_, fmt::format("at most {}", kMaxGpus));

    ++rank_;
    const VertexId root = graph_.root(kContainment);
    const VertexId node = add(root, graph_.add_kind_named({kNode, "node"}, name, rank_), rank_);
    if (const std::string model(table_.text(model_)); !model.empty() && node != root) {
      graph_.set_property(node, std::string(kGpuModelProperty), model);
      // A jobspec's constraint sees only the names of properties.
      graph_.set_property(node, model, "");
    }
    if (millicores > 0) add(node, kind("core", millicores, "m", true), 0);
    if (memory > 0) add(node, kind("memory", memory, "MiB", true), 0);
    for (Amount gpu = 0; gpu < gpus; ++gpu) {
      add(add(node, kind("gpu"), gpu), kind(kGpuShareType, kMilli, "", true), 0);
    }
  }

  static constexpr Amount kMaxGpus = 1024;

  CsvTable& table_;
  const LoadOptions& options_;
  const Column name_ = table_.required_column({"sn"});
  const Column cpu_ = table_.required_column({"cpu_milli"});
  const Column memory_ = table_.required_column({"memory_mib"});
  const Column gpus_ = table_.required_column({"gpu"});
  const Column model_ = table_.column({"model"});
  Graph graph_;
  std::set<std::string, std::less<>> names_;
  std::int32_t rank_ = -1;
};

}  // namespace

Trace read_openb_pods(CsvTable& table) {
  const Column name = table.required_column({"name"});
  const Column cpu = table.required_column({"cpu_milli"});
  const Column memory = table.required_column({"memory_mib"});
  const Column gpus = table.required_column({"num_gpu"});
  const Column share = table.required_column({"gpu_milli"});
  const Column created = table.required_column({"creation_time"});
  const Column deleted = table.required_column({"deletion_time"});
  const Column scheduled = table.required_column({"scheduled_time"});
  const Column models = table.column({"gpu_spec"});
  const Column qos = table.column({"qos"});

  TraceBuilder builder(table.input(), "openb");
  std::vector<std::pair<TraceRow, std::array<std::string, 2>>> running;
  Time latest = 0;
  while (table.next_row()) {
    if (table.is_total_row()) {
      builder.leave_out(table.line(), "a row of totals");
      continue;
    }
    const Amount gpu_count = required_number(table, gpus);
    const Amount milli = whole_number(table, share).value_or(0);
    if (milli > kMilli) table.fail_expecting(share, "at most 1000");
    const JobDemand demand{required_number(table, cpu), 1, required_number(table, memory),
                           gpu_count == 1 && milli > 0 ? milli : gpu_count * kMilli,
                           std::string(gpu_count > 0 ? table.text(models) : "")};
    const std::optional<Time> start = whole_number(table, scheduled);
    const std::optional<Time> end = whole_number(table, deleted);
    const Time submit = whole_number(table, created).value_or(-1);
    latest = std::max({latest, submit, start.value_or(0), end.value_or(0)});
    if (!start) {
      builder.leave_out(table.line(), "never scheduled");
      continue;
    }
    const TraceRow row{.line = table.line(),
                       .name = table.text(name),
                       .submit = submit,
                       .start = *start,
                       .run = end.value_or(*start) - *start,
                       .demand = demand,
                       .queue = table.text(qos),
                       .has_run = true,
                       .is_running = !end};
    if (end) {
      builder.add(row);
    } else {
      running.push_back({row, {std::string(row.name), std::string(row.queue)}});
    }
  }
  // Their time is known only once all rows are read, when the texts of their own have gone.
  for (auto& [row, texts] : running) {
    row.name = texts[0];
    row.queue = texts[1];
    row.run = latest - row.start;
    builder.add(row);
  }
  return builder.finish();
}

bool is_openb_node_list(const Input& input) { return CsvTable::find(input, {"sn"}).has_value(); }

Graph read_openb_nodes(const Input& input, const LoadOptions& options, Warnings& warnings) {
  std::optional<CsvTable> table = CsvTable::find(input, {"sn"});
  if (!table) throw Error(input.name, 1, "expected the header sn,cpu_milli,memory_mib,gpu,model");
  return NodeListReader(*table, options).read(warnings);
}

}  // namespace rq
