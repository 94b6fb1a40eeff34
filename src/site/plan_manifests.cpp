// Plans a purchase by checking manifests on each cluster that is tried.
#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "kube/referee.hpp"
#include "site/load.hpp"
#include "site/offers.hpp"
#include "site/queue_file.hpp"
#include "site/workloads.hpp"

namespace rq {
namespace {

/// Its functions may run on several threads.
struct ManifestJudge {
  Snapshot cluster;
  Settings settings;
  const LoadOptions& options;
  kube::CatalogPtr catalog;
  std::span<const Document> documents;
  std::span<const std::string> losses;
  /// Those that hold on any machine.
  Warnings doubts = {};

  /// What the first workload that is not placed in full lacks, or "". A DaemonSet has no pod on
  /// the nodes that are lost.
  static std::string fault_of(Engine& engine, const std::vector<kube::WorkloadRequest>& workloads,
                              Amount lost, Warnings& found) {
    const Engine::Trial undone(engine);
    for (const kube::CheckedWorkload& one : kube::book_workloads(engine, workloads, false)) {
      for (const std::string& doubt : one.doubts) {
        if (std::ranges::count(found, doubt) == 0) found.push_back(doubt);
      }
      if (one.placed + (one.kind == "DaemonSet" ? lost : 0) >= one.wanted) continue;
      // The shortfall would count the lost nodes as full ones.
      return fmt::format("{} has {} of {}{}", one.name, one.placed, counted(one.wanted, "pod"),
                         lost > 0 ? "" : "; " + one.shortfall);
    }
    return "";
  }

  Candidate judge(std::span<const NodeGroupSpec> groups, Warnings& warnings) const {
    Snapshot machine = cluster;
    lay_out(machine, groups, false, options);
    if (holdings_by_node(machine.graph).empty()) return {.fault = "there is no node"};
    Engine engine(std::move(machine), settings);
    const std::vector<kube::WorkloadRequest> workloads =
        kube::read_each_workload(documents, catalog, engine.graph(), warnings);
    for (const kube::WorkloadRequest& workload : workloads) {
      std::ranges::copy(workload.request.warnings, std::back_inserter(warnings));
    }
    Candidate candidate;
    candidate.doubts = doubts;
    candidate.fault = fault_of(engine, workloads, 0, candidate.doubts);
    for (const std::string& level : losses) {
      if (!candidate.fault.empty()) break;
      std::vector<kube::Drain> parts = kube::drains_by(engine.graph(), level);
      kube::lose_each(engine, catalog, parts, [&](const kube::Drain& lost) {
        const std::string fault =
            fault_of(engine, workloads, std::ssize(lost.nodes), candidate.doubts);
        if (!fault.empty()) candidate.fault = fmt::format("without {}, {}", lost.name, fault);
        return fault.empty();
      });
    }
    candidate.passes = candidate.fault.empty();
    return candidate;
  }
};

}  // namespace

Planned Site::plan_for_manifests(const PlanOrder& order) {
  Planned plan;
  plan.losses = order.losses;
  const bool is_loaded = !options_.load_file.empty() || kube::is_cluster(engine_.graph());
  if (is_loaded) kube::PodReferee::of(whole_engine());
  std::vector<Document> documents;
  try {
    documents = read_manifests(order.manifests, plan.warnings);
  } catch (const UnreadableFile&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}\nA plan for a trace needs a --target, such as 'p95_wait<1h'.",
                            error.what()));
  }
  ManifestJudge judge{is_loaded ? engine_.snapshot() : Snapshot{empty_machine(true)},
                      engine_.inherited_settings(),
                      options_.load,
                      jobspecs_.catalog(),
                      documents,
                      order.losses};
  const Graph& graph = judge.cluster.graph;
  judge.settings = settings_for(graph, std::move(judge.settings));
  const Amount nodes = std::ssize(holdings_by_node(graph));
  if (is_loaded) {
    plan.machine = fmt::format("{} with {}", counted(nodes, "node"),
                               counted(std::ssize(judge.cluster.jobs), "pod"));
  }

  Warnings repeated;
  const Workloads workloads = workloads_in(documents, graph, repeated);
  const Amount pods = workloads.pods();
  for (const kube::WorkloadRequest& one : workloads.all) {
    workloads.doubt_growth(one.request, judge.doubts);
  }
  // A node for each pod; and with losses as many again, and some for the pods that are moved.
  const Amount enough =
      order.losses.empty() ? pods : saturating_add(saturating_multiply(pods, 2), nodes);
  const QueueConfig config = order.queue_file
                                 ? read_queue_file(*order.queue_file, options_.max_file_bytes)
                                 : root().queues_;
  const Offers offers(
      judge.cluster, config.machine.groups, order.offers, [&](const Holdings&) { return enough; },
      options_.load);
  plan.offers = offers.list();
  plan.pricing = offers.pricing();
  if (pods == 0) plan.warnings.emplace_back("none of the objects makes pods");

  // Its faults are those of the files, and it tells why if nothing passes.
  judge.losses = {};
  Candidate greatest = judge.judge(offers.groups_with(offers.greatest()), plan.warnings);
  judge.losses = order.losses;
  AdviceOptions options{.search = order.search};
  if (options.search.trials == 0) {
    const Amount work = (nodes + std::min<Amount>(pods, 1e6) + std::ssize(judge.cluster.jobs) + 1) *
                        (order.losses.empty() ? 1 : nodes + 10);
    options.search.trials = std::clamp<Amount>(2'000'000 / work, 60, 2000);
  }
  const auto try_one = [&](const Probe& probe) {
    Warnings unused;
    return judge.judge(offers.groups_with(probe.counts), unused);
  };
  plan.advice = advise(plan.offers, try_one, options);
  plan.was_interrupted = order.search.is_interrupted();
  if (plan.advice.answer || plan.was_interrupted) return plan;
  if (!order.losses.empty()) greatest = try_one({offers.greatest()});
  greatest.counts = offers.greatest();
  plan.obstacles = offers.obstacles(plan, greatest, order.search.budget);
  return plan;
}

}  // namespace rq
