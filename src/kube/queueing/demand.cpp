#include "kube/queueing/demand.hpp"

#include "engine/explain.hpp"
#include "sched/gang.hpp"

namespace rq::kube {
namespace {

/// Without a unit, cores are whole and memory is in GB.
Amount in_own_unit(std::string_view type, Amount amount, std::string_view unit) {
  if (type == "core") return unit == kMilliCpuUnit ? amount : saturating_multiply(amount, 1000);
  if (type == "memory" && unit.empty()) unit = "GB";
  return convert_units(amount, unit, unit_of(type)).value_or(amount);
}

bool is_counted(std::string_view type) {
  return type == "core" || type == "gpu" || type == kPodsType || is_requestable(type);
}

void add_units(std::vector<Units>& all, const std::string& type, Amount amount) {
  if (amount == 0) return;
  auto known = std::ranges::find(all, type, &Units::type);
  if (known == all.end()) known = all.insert(known, {type, 0, unit_of(type)});
  known->amount = saturating_add(known->amount, amount);
}

std::string unit_on(const Graph& graph, const std::string& type) {
  const auto kind = std::ranges::find(graph.kinds(), graph.find_type(type), &Kind::type);
  return kind == graph.kinds().end() ? "" : kind->unit;
}

void add_entries(std::vector<Units>& all, std::span<const Entry> entries, Amount times,
                 const Graph& graph) {
  for (const Entry& entry : entries) {
    const Amount count = saturating_multiply(times, entry.count.min());
    if (is_counted(entry.type)) {
      const std::string unit = entry.unit.empty() ? unit_on(graph, entry.type) : entry.unit;
      add_units(all, entry.type, in_own_unit(entry.type, count, unit));
    }
    add_entries(all, entry.with, count, graph);
  }
}

/// Where its entries do not say, as for whole nodes, it asks for what it takes of the empty
/// machine.
std::vector<Units> totals_of(const Query& query, Engine& engine) {
  const Graph& graph = engine.graph();
  const std::vector<const Entry*> entries = entries_of(query.request());
  std::vector<Units> all;
  if (std::ranges::count(entries, "core", &Entry::type) > 0 &&
      std::ranges::count(entries, "xor_slot", &Entry::type) == 0) {
    add_entries(all, query.request().resources, 1, graph);
  } else if (const std::optional<Placement> placement = engine.place(query, std::nullopt)) {
    const std::vector<Amount> taken = units_taken(engine.tree(), *placement);
    for (TypeId type = 0; type < taken.size(); ++type) {
      const std::string& name = graph.type_name(type);
      if (is_counted(name)) {
        add_units(all, name, in_own_unit(name, taken[type], unit_on(graph, name)));
      }
    }
  }
  return all;
}

std::vector<Units> as_a_pod(std::vector<Units> units) {
  if (std::ranges::count(units, kPodsType, &Units::type) == 0) {
    add_units(units, std::string(kPodsType), 1);
  }
  return units;
}

}  // namespace

std::vector<SetDemand> demand_of(const Need& need, Scheduler& scheduler) {
  if (!need.quorum) {
    return {{as_a_pod({{"core", in_own_unit("core", need.cores, ""), kMilliCpuUnit}})}};
  }
  Engine& engine = *scheduler.engine();
  std::vector<SetDemand> sets;
  const std::vector<const Entry*> entries =
      entries_of(need.request ? *need.request : need.quorum->request());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& slot = *entries[i];
    if (!slot.on_one_node) continue;
    const Count& count = slot.count;
    SetDemand set{.least = slot.is_optional ? 0 : count.min(),
                  .most = slot.is_dormant ? 0 : count.max(),
                  .step = count.is_fixed() ? count.max()
                                           : count.max() - count.largest_within(count.max() - 1),
                  .slot = &slot,
                  .index = i};
    if (set.pod() != nullptr) {
      set.each = to_units(set.pod()->queueing.declared.value_or(set.pod()->request));
    } else {
      add_entries(set.each, slot.with, 1, engine.graph());
    }
    set.each = as_a_pod(std::move(set.each));
    sets.push_back(std::move(set));
  }
  if (sets.empty()) sets.push_back({as_a_pod(totals_of(*need.quorum, engine))});
  return sets;
}

std::vector<SetDemand> held_by(const QueuedJob& job, Scheduler& scheduler) {
  std::vector<SetDemand> sets = demand_of(*job.need, scheduler);
  if (sets.front().slot == nullptr) {
    return job.counts.empty() ? sets
                              : demand_of(need_at(*job.need->request, job.counts), scheduler);
  }
  const std::vector<Amount> counts = counts_of(job);
  for (SetDemand& set : sets) set.most = counts[set.index];
  return sets;
}

void check_satisfiable(const Need& need, Scheduler& scheduler) {
  Engine* const engine = scheduler.engine();
  if (engine != nullptr && !engine->is_satisfiable(*need.quorum)) {
    throw Refusal(reason_for_refusal(*engine, *need.quorum));
  }
}

ByName<Amount> capacity_of(Scheduler& scheduler) {
  if (scheduler.engine() == nullptr) return {{"core", in_own_unit("core", scheduler.cores(), "")}};
  const Graph& graph = scheduler.engine()->graph();
  std::map<const Kind*, Amount> vertices;
  for (VertexId v = 0; v < graph.size(); ++v) ++vertices[&graph.kind(v)];
  ByName<Amount> capacity;
  for (const auto& [kind, count] : vertices) {
    const std::string& type = graph.type_name(kind->type);
    if (!is_counted(type)) continue;
    const Amount units = in_own_unit(type, saturating_multiply(kind->size, count), kind->unit);
    capacity[type] = std::min(saturating_add(capacity[type], units), kMostCounted);
  }
  return capacity;
}

std::string_view unit_of(std::string_view type) { return to_units(resource_name(type), {}).unit; }

std::string shortage_of(std::string_view type, Amount wanted, std::string_view holder, Amount limit,
                        Amount used) {
  const Supply::Stock stock{
      0, std::string(unit_of(type)), {.resource = resource_name, .amount = amount_text}};
  return shortage_text(stock, type, wanted, holder, limit, used);
}

void for_each_found_pod(const Engine& engine,
                        const std::function<void(JobId, const PodTag&, VertexId node)>& visit) {
  std::map<JobId, const Placement*> found;
  for (const auto& [id, booking] : engine.ledger().bookings()) {
    const Placement& placement = booking.placement;
    if (placement.tag && pod_tag(placement.tag).pod->exists) found[id] = &placement;
  }
  for (const auto& [id, placement] : found) {
    visit(id, pod_tag(placement->tag), nodes_of(engine.tree(), *placement).front());
  }
}

}  // namespace rq::kube
