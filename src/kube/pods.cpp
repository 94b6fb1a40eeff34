#include "kube/pods.hpp"

#include <fmt/core.h>
#include <unordered_set>

#include "kube/json_list.hpp"
#include "kube/pod_set.hpp"

namespace rq::kube {
namespace {

// All that read_bound_pod and effective_request look at.
constexpr Wanted kMetadata[] = {{"name"}, {"namespace"}};
constexpr Wanted kContainer[] = {{"name"}, {"resources"}, {"restartPolicy"}};
constexpr Wanted kAntiAffinity[] = {{kRequired}};
constexpr Wanted kAffinity[] = {{"podAntiAffinity", kAntiAffinity}};
constexpr Wanted kSpec[] = {
    {"nodeName"},  {"containers", kContainer}, {"initContainers", kContainer}, {"overhead"},
    {"resources"}, {"affinity", kAffinity}};
constexpr Wanted kCondition[] = {{"type"}, {"reason"}};
constexpr Wanted kRequests[] = {{"requests"}};
constexpr Wanted kContainerStatus[] = {{"name"}, {"resources", kRequests}, {"allocatedResources"}};
constexpr Wanted kStatus[] = {{"phase"},
                              {"nominatedNodeName"},
                              {"conditions", kCondition},
                              {"containerStatuses", kContainerStatus},
                              {"initContainerStatuses", kContainerStatus}};
constexpr Wanted kPod[] = {{"kind"}, {"metadata", kMetadata}, {"spec", kSpec}, {"status", kStatus}};

std::optional<std::vector<BoundPod>> skim_pods(const TextSource& source) {
  return skim_objects(source, "Pod", kPod, read_bound_pod);
}

/// A pod that takes a whole pool closes it just as one that takes far more does, so we count no
/// more than this, or the pool, and the ledger's sums cannot overflow.
constexpr Amount kMostOverdrawn = Amount{1} << 42;

/// One warning for all the pods that have something in common.
void warn_of(std::span<const BoundPod* const> pods, const std::string& file, std::string_view text,
             Warnings& warnings) {
  if (pods.empty()) return;
  std::string line =
      fmt::format("{}: {} on {}", text, quote_briefly(pods[0]->name), quote_briefly(pods[0]->node));
  if (pods.size() > 1) line += fmt::format(" and {} more", pods.size() - 1);
  warnings.push_back(Error::located(file, 0, line));
}

Amount pods_among(const std::vector<Entry>& entries) {
  Amount pods = 0;
  for (const Entry& entry : entries) {
    pods = saturating_add(pods, entry.on_one_node ? entry.count.max() : pods_among(entry.with));
  }
  return pods;
}

}  // namespace

std::optional<BoundPod> read_bound_pod(const Field& object) {
  const Field spec = object.required("spec");
  const Field status = object["status"];
  const std::string_view phase = status["phase"].text();
  const bool is_bound = !spec["nodeName"].text().empty();
  const std::string_view node = (is_bound ? spec["nodeName"] : status["nominatedNodeName"]).text();
  if (node.empty() || phase == "Succeeded" || phase == "Failed") return std::nullopt;

  return BoundPod{.name = Object{"", "Pod", object}.full_name(),
                  .node = std::string(node),
                  .request = to_units(effective_request(spec, status)),
                  .is_nominated = !is_bound,
                  .repels_others = spec["affinity"]["podAntiAffinity"][kRequired].has_content()};
}

std::vector<BoundPod> read_bound_pods(const Input& input, Warnings& warnings) {
  if (auto pods = skim_pods(source_of_text(input.text))) return std::move(*pods);

  const Document document = Document::parse(input);
  if (document.roots().items().empty()) throw Error(input.name, 0, "the file is empty");
  const std::vector<Object> objects = objects_in(document, "Pod");
  std::vector<BoundPod> pods;
  std::vector<const Object*> others;
  for (const Object& object : objects) {
    if (!object.is("", "Pod")) {
      others.push_back(&object);
    } else if (std::optional<BoundPod> pod = read_bound_pod(object.root)) {
      pods.push_back(std::move(*pod));
    }
  }
  if (others.empty()) return pods;
  if (others.size() == objects.size()) {
    throw none_of_kind(document, objects, "Pod", "the output of `kubectl get pods -A -o json`");
  }
  others.front()->root.warn(warnings,
                            fmt::format("only Pods are booked, and not this {} or {} other objects",
                                        quote_briefly(others.front()->kind), others.size() - 1));
  return pods;
}

std::vector<BoundPod> read_bound_pods(const std::string& path, std::size_t max_bytes,
                                      Warnings& warnings) {
  if (auto pods = skim_pods(source_of_file(path, max_bytes))) return std::move(*pods);
  return read_bound_pods(read_input(path, max_bytes), warnings);
}

NodeIndex::NodeIndex(const Graph& graph) : graph_(graph) {
  for (const EdgeRun& run : graph.edges(kContainment)) {
    if (graph.type(run.parent) != kNode) continue;
    std::vector<VertexId>& pools = pools_by_node_[graph.name(run.parent)];
    for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) pools.push_back(v);
  }
}

std::vector<Claim> NodeIndex::claims_of(const std::string& node,
                                        std::span<const Units> request) const {
  std::vector<Claim> claims;
  const auto pools = pools_by_node_.find(node);
  if (pools == pools_by_node_.end()) return claims;
  claims.reserve(request.size());
  for (const VertexId pool : pools->second) {
    const Kind& kind = graph_.kind(pool);
    const auto units = std::ranges::find(request, graph_.type_name(kind.type), &Units::type);
    if (units == request.end()) continue;
    claims.push_back({pool, std::min(units->amount, std::max(kind.size, kMostOverdrawn)), true});
  }
  return claims;
}

void book_pods(Engine& engine, std::span<const BoundPod> pods, const std::string& file,
               const std::function<void(JobId, const BoundPod&)>& booked, Warnings& warnings) {
  if (!is_cluster(engine.graph())) {
    throw Error(file, 0, "pods need Kubernetes nodes; load them with -L");
  }
  const NodeIndex nodes(engine.graph());
  const Window always = Window::from(engine.now(), 0);
  std::unordered_set<std::string_view> names(pods.size());
  std::vector<const BoundPod*> repeated;
  std::vector<const BoundPod*> strays;
  std::vector<const BoundPod*> nominated;
  std::vector<const BoundPod*> repelling;
  for (const BoundPod& pod : pods) {
    if (!names.insert(pod.name).second) {
      repeated.push_back(&pod);
      continue;
    }
    const std::vector<Claim> claims = nodes.claims_of(pod.node, pod.request);
    const JobId id = engine.next_job_id();
    if (claims.empty() || engine.book(id, claims, always, Engine::Overdraw::kAllowed) == nullptr) {
      strays.push_back(&pod);
      continue;
    }
    booked(id, pod);
    if (pod.is_nominated) nominated.push_back(&pod);
    if (pod.repels_others) repelling.push_back(&pod);
  }
  warn_of(repeated, file, "pods that are listed twice are booked once", warnings);
  warn_of(strays, file, "pods on nodes that were not loaded are left out", warnings);
  warn_of(nominated, file,
          "nominatedNodeName is modelled as a booking, which pods of higher priority "
          "cannot take either",
          warnings);
  warn_of(repelling, file,
          "the podAntiAffinity of running pods is not modelled, and may keep others off "
          "their nodes",
          warnings);
}

PodCount count_pods(const Engine& engine, const Request& request, const Placement& placement,
                    Warnings& warnings) {
  const Amount wanted = pods_among(request.resources);
  if (wanted == 0 || !is_cluster(engine.graph())) return {};
  const Amount placed =
      wanted == 1 ? 1
                  : units_by_type(engine.tree(), placement)[*engine.graph().find_type(kPodsType)];
  if (placed < wanted) {
    warnings.push_back(
        fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                    request.source, placed, wanted));
  }
  return {wanted, placed};
}

}  // namespace rq::kube
