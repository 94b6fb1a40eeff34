// Looks at the resources by path or name, and changes them under the jobs that run.

#include <fmt/core.h>

#include "flux/find.hpp"
#include "flux/jgf.hpp"
#include "site/load.hpp"
#include "site/slurm_site.hpp"

namespace rq {
namespace {

std::vector<VertexId> vertices_named(const Graph& graph, std::string_view name) {
  std::vector<VertexId> found;
  for (VertexId v = 0; v < graph.size();) {
    if (!name.starts_with(graph.kind(v).stem)) {
      v += graph.alike_from(v);
    } else if (graph.name(v++) == name) {
      found.push_back(v - 1);
    }
  }
  return found;
}

std::string first_path(const Graph& graph, VertexId v) {
  SubsystemId s = 0;
  while (s + 1 < graph.subsystem_count() && !graph.belongs_to(s, v)) ++s;
  return graph.path(s, v);
}

}  // namespace

std::string Site::path_of(std::string_view text) {
  // Completion leaves a '/' after a resource that has children.
  while (text.size() > 1 && text.ends_with('/')) text.remove_suffix(1);
  const auto is_retired = [&](VertexId v) { return engine_.is_retired(v); };
  if (std::ranges::any_of(engine_.paths().find(text), is_retired)) engine_.purge();
  if (!engine_.paths().find(text).empty()) return std::string(text);
  const Graph& graph = engine_.graph();
  std::vector<VertexId> named = vertices_named(graph, text);
  std::erase_if(named, is_retired);
  if (named.empty()) throw NoSuchResource(fmt::format("no resource has the path {}", text));
  if (named.size() == 1) return first_path(graph, named.front());
  throw Error(fmt::format("{} resources are named {}; give a path, such as {}", named.size(),
                          quote_briefly(text), first_path(graph, named.front())));
}

Resources Site::resources(const std::string& path) {
  const std::string whole = path_of(path);
  return {{}, path, &engine_.graph(), engine_.paths().find(whole)};
}

FindResult Site::find(const std::string& expression, std::string_view format) {
  FindResult result{{}, expression};
  const std::unique_ptr<ResultWriter> chosen =
      format.empty() ? nullptr : make_result_writer(format);
  write_found(whole_engine(), FindExpression::parse(expression), chosen ? *chosen : *writer_,
              result.text);
  return result;
}

Outlines Site::show(const std::optional<std::string>& path) {
  const Graph& graph = whole_engine().graph();
  Outlines result{{}, &graph};
  if (!path) {
    for (const SubsystemId s : engine_.subsystems()) {
      result.trees.push_back(outline_of(engine_, s, graph.root(s)));
    }
    return result;
  }
  const std::string whole = path_of(*path);
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const VertexId v : engine_.paths().find(s, whole)) {
      result.trees.push_back(outline_of(engine_, s, v));
    }
  }
  return result;
}

Notes Site::set_status(const Resources& resources, bool down) {
  for (const VertexId v : resources.vertices) check_not_lent_at(v);
  for (const VertexId v : resources.vertices) engine_.set_down(v, down);
  return settled();
}

Notes Site::set_property(const Resources& resources, const std::string& key,
                         const std::string& value) {
  for (const VertexId v : resources.vertices) engine_.set_property(v, key, value);
  // The pods of a DaemonSet depend on labels.
  if (engine_.referee() != nullptr) jobspecs_.forget();
  if (scheduler_) scheduler_->notice_new_machine();
  return with_events();
}

Notes Site::attach(const std::string& file) {
  const Input input = read(file);
  if (has_kubernetes_objects(input)) return attach_nodes(input);
  Graph larger = whole_engine().graph();
  Warnings warnings;
  attach_jgf(larger, input, options_.load, warnings);
  engine_.grow(std::move(larger));
  return {{}, std::move(warnings), on_new_graph({}).events};
}

Notes Site::remove(const Resources& resources) {
  for (const VertexId v : resources.vertices) check_not_lent_at(v);
  // Queues, instances and manifests all look at the whole machine again.
  const bool only_matches = !has_queues_or_instances() && !kube::is_cluster(engine_.graph());
  if (only_matches && resources.vertices.size() == 1 && engine_.can_retire(resources.vertices[0])) {
    return on_new_graph(engine_.retire(resources.vertices[0]));
  }
  return on_new_graph(engine_.shrink(resources.vertices));
}

Notes Site::replace_machine(Graph graph, std::span<const VertexId> new_ids) {
  std::vector<JobId> losers;
  const auto has_gone = [&](const Claim& claim) { return new_ids[claim.vertex] == kNoVertex; };
  for (const auto& [id, booking] : engine_.ledger().bookings()) {
    if (std::ranges::any_of(claims_of(engine_.tree(), booking.placement), has_gone)) {
      losers.push_back(id);
    }
  }
  Notes notes = on_new_graph(engine_.replace_graph(std::move(graph), new_ids));
  writer_ = make_result_writer(options_.match_format);
  for (const JobId id : losers) {
    notes.warnings.push_back(fmt::format("job {} lost resources that have left the cluster", id));
  }
  return notes;
}

Notes Site::on_new_graph(std::span<const JobId> ended) {
  Notes notes;
  jobspecs_.forget();
  for (const JobId id : ended) {
    if (is_submitted(id)) continue;  // Its queue takes it back.
    jobs_.end(id, "CANCELED");
    notes.warnings.push_back(fmt::format("job {} has lost all its resources, and is canceled", id));
  }
  if (scheduler_) scheduler_->notice_new_machine();
  if (slurm_) slurm_->settle();
  return with_events(std::move(notes));
}

}  // namespace rq
