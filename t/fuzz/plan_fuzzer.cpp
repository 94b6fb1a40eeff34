// Reads the bytes as a plan's target, as its offer, as node groups and as a timeline, and replays
// what loads.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "sim/fleet.hpp"
#include "sim/targets.hpp"
#include "site/node_groups.hpp"
#include "site/queue_file.hpp"
#include "site/scenarios.hpp"
#include "site/timeline_file.hpp"
#include "traces/trace.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxJobs = 40;
constexpr Amount kMaxNodes = 20;

const Trace& few_jobs() {
  static const Trace trace =
      read_trace({"jobs", "submit,run,cores,queue\n0,50,2,a\n1,5,3,b\n2000,5,1,a\n"});
  return trace;
}

Summary summary_under(const Trace& trace, const Input& queue_file) {
  QueueConfig config = parse_queue_file(queue_file);
  for (const NodeGroupSpec& group : config.machine.groups) {
    if (std::max({group.least, group.nodes.value_or(0), group.most.value_or(0)}) > kMaxNodes) {
      throw Error("too slow to try");
    }
  }
  config.machine.file.clear();
  ReplayBasis basis;
  basis.options.load.max_vertices = 2000;
  return summarize(trace, run_scenario(trace, make_scenario("", config, basis, trace), 1));
}

const Input& one_group() {
  static const Input input{"groups", "node-groups: [{name: g, cores: 4, memory: 8GB, max: 3}]"};
  return input;
}

void try_as_target(const Input& input) try {
  static const Summary summary = summary_under(few_jobs(), one_group());
  Target target = Target::parse(input.text);
  target.resolve(summary);
  if (!std::isfinite(target.bound) || target.bound < 0) std::abort();
  if (target.is_met_by(target.bound) == target.is_strict) std::abort();
  if (target.is_met_by(std::nan(""))) std::abort();
} catch (const Error&) {
}

void try_as_offer(const Input& input) try {
  const NodeGroupSpec offer = parse_offer(input.text);
  if (!(offer.price >= 0 && offer.cpus >= 0) || offer.most > kMaxGroupNodes) std::abort();
} catch (const Error&) {
}

void try_as_groups(const Input& input) try {
  if (summary_under(few_jobs(), input).overall["node_hours"] < 0) std::abort();
} catch (const Error&) {
}

void try_as_timeline(const Input& input) try {
  // It may name the manifests of the examples, and no file outside their folder.
  if (!is_timeline(input) || input.text.find_first_of("/\\") != std::string::npos) return;
  const Trace trace = read_timeline({"data/kuberay/fuzz", input.text}, empty_machine(true),
                                    std::make_shared<kube::Catalog>());
  if (trace.jobs.size() <= kMaxJobs &&
      summary_under(trace, one_group()).overall["peak_nodes"] > 3) {
    std::abort();
  }
} catch (const Error&) {
}

}  // namespace
}  // namespace rq

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const rq::Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  rq::try_as_target(input);
  rq::try_as_offer(input);
  rq::try_as_groups(input);
  rq::try_as_timeline(input);
  return 0;
}
