#include "kube/pods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include "kube/catalog.hpp"

namespace rq::kube {
namespace {

// All that read_found_pod looks at. Pods are alike if they agree in kLikeness.
constexpr Wanted as_text(std::string_view key) { return {key, {}, true}; }
constexpr Wanted kAnnotations[] = {{kKueueWorkloadAnnotation},
                                   {kVolcanoQueueAnnotation},
                                   {kVolcanoGroupAnnotation},
                                   {kVolcanoPreemptable},
                                   {kSafeToEvict},
                                   {kSafeLocalVolumes}};
constexpr Wanted kOwnMetadata[] = {{"name"},
                                   {"namespace"},
                                   as_text("labels"),
                                   as_text("ownerReferences"),
                                   {"deletionTimestamp"},
                                   {"annotations", kAnnotations}};
constexpr Wanted kContainer[] = {
    {"name"}, as_text("resources"), {"restartPolicy"}, as_text("ports")};
constexpr Wanted kVolume[] = {{"name"},
                              as_text("persistentVolumeClaim"),
                              as_text("ephemeral"),
                              as_text("emptyDir"),
                              as_text("hostPath")};
constexpr Wanted kSpec[] = {{"nodeName"},
                            {"volumes", kVolume},
                            {"containers", kContainer},
                            {"initContainers", kContainer},
                            as_text("overhead"),
                            as_text("resources"),
                            as_text("affinity"),
                            as_text("nodeSelector"),
                            as_text("tolerations"),
                            as_text("topologySpreadConstraints"),
                            as_text("resourceClaims"),
                            {"hostNetwork"},
                            {"priority"},
                            {"priorityClassName"},
                            {"preemptionPolicy"},
                            {"activeDeadlineSeconds"},
                            as_text("schedulingGates")};
constexpr Wanted kCondition[] = {{"type"}, {"status"}, {"reason"}};
constexpr Wanted kContainerStatus[] = {
    {"name"}, as_text("resources"), as_text("allocatedResources")};
constexpr Wanted kStatus[] = {{"nominatedNodeName"},
                              {"startTime"},
                              {"phase"},
                              {"conditions", kCondition},
                              {"containerStatuses", kContainerStatus},
                              {"initContainerStatuses", kContainerStatus}};
constexpr Wanted kPod[] = {
    {"kind"}, {"metadata", kOwnMetadata}, {"spec", kSpec}, {"status", kStatus}};
// Each leaves out the first of its keys. Volumes have names of their own, and are added apart.
constexpr Wanted kLikeness[] = {{"metadata", std::span(kOwnMetadata).subspan(1)},
                                {"spec", std::span(kSpec).subspan(2)},
                                {"status", std::span(kStatus).subspan(2)}};

void append_parts(std::string& key, Value value, std::span<const Wanted> wanted) {
  if (value.is_scalar()) {
    key.append(value.text()) += value.is_quoted() ? '\0' : '\1';
  } else if (value.is_list()) {
    for (const Value item : value.items()) append_parts(key += '[', item, wanted);
  } else if (value.is_map()) {
    for (const auto [name, below] : value.members()) {
      const auto part = std::ranges::find(wanted, name.text(), &Wanted::key);
      if (!wanted.empty() && part == wanted.end()) continue;
      append_parts(key.append(name.text()) += '\2', below, wanted.empty() ? wanted : part->below);
    }
  }
  key += ']';
}

std::string likeness_of_pod(const Field& object) {
  std::string key;
  key.reserve(1024);
  append_parts(key, *object, kLikeness);
  object["spec"]["volumes"].for_each_item([&](const Field& volume) {
    if (const Field claim = volume["persistentVolumeClaim"]) append_parts(key, *claim, {});
    if (const Field local = volume["emptyDir"].otherwise(volume["hostPath"])) {
      append_parts(key += volume["name"].text(), *local, {});
    }
    if (volume["ephemeral"]) key += object["metadata"]["name"].text();
  });
  return key;
}

/// One warning for all the pods that have something in common.
void warn_of(std::span<const FoundPod* const> pods, const std::string& file, std::string_view text,
             Warnings& warnings) {
  if (pods.empty()) return;
  std::string line =
      fmt::format("{}: {} on {}", text, quote_briefly(pods[0]->name), quote_briefly(pods[0]->node));
  if (pods.size() > 1) line += fmt::format(" and {} more", pods.size() - 1);
  warnings.push_back(Error::located(file, 0, line));
}

/// Dormant sets count too: a match places them, though a queue starts without them.
Amount pods_among(const std::vector<Entry>& entries) {
  Amount pods = 0;
  for (const Entry& entry : entries) {
    pods = saturating_add(pods, entry.on_one_node ? entry.count.max() : pods_among(entry.with));
  }
  return pods;
}

}  // namespace

Pod read_found_pod(const Field& object) {
  const Object whole{"", "Pod", object};
  const Field spec = object.required("spec");
  const Field status = object["status"];
  Pod pod{whole.name_space(), whole.metadata()["labels"].strings()};
  pod.exists = true;
  const std::vector<Container> containers = read_containers(spec, status);
  pod.request = effective_request(spec, containers, status.has_content());
  pod.read_rules(spec, containers, whole.metadata()["name"].text());
  pod.read_eviction_terms(whole.metadata(), spec);
  pod.priority = spec["priority"] ? spec["priority"].integer() : 0;
  pod.may_preempt = allows_preemption(spec);
  pod.queueing = QueueFacts::read(whole.metadata());
  whole.metadata()["ownerReferences"].for_each_item([&](const Field& owner) {
    pod.has_controller = true;
    const std::string_view kind = owner["kind"].text();
    if (kind == "DaemonSet" || kind == "Node") pod.daemon_set = owner["name"].text(kind);
  });
  pod.is_terminating = static_cast<bool>(whole.metadata()["deletionTimestamp"]);
  pod.is_gated = spec["schedulingGates"].has_content();
  pod.has_started = status["phase"].text() != "Pending";
  pod.is_ready = condition_of(status, "Ready")["status"].text("True") == "True";
  return pod;
}

std::optional<FoundPod> PodReader::read(const Field& object, const SecondLook& again) {
  const Field status = object["status"];
  const std::string_view phase = status["phase"].text();
  FoundPod found;
  found.node = object.required("spec")["nodeName"].text();
  const bool is_dropped = found.node.empty() && object["metadata"]["deletionTimestamp"];
  if (is_dropped || phase == "Succeeded" || phase == "Failed") return std::nullopt;
  found.is_nominated = found.node.empty() && !status["nominatedNodeName"].text().empty();
  if (found.is_nominated) found.node = status["nominatedNodeName"].text();
  found.name = Object{"", "Pod", object}.full_name();
  found.started = status["startTime"].text();

  std::string likeness = likeness_of_pod(object);
  std::unique_lock lock(mutex_);
  if (const auto known = known_.find(likeness); known != known_.end()) {
    found.pod = known->second;
    return found;
  }
  lock.unlock();
  PodPtr pod = std::make_shared<const Pod>(again ? read_found_pod(root_of(again()))
                                                 : read_found_pod(object));
  lock.lock();
  found.pod = known_.try_emplace(std::move(likeness), std::move(pod)).first->second;
  return found;
}

std::optional<std::vector<FoundPod>> PodReader::skim(const TextSource& source) {
  return skim_objects<FoundPod>(
      source, "Pod", kPod,
      [this](const Field& item, const SecondLook& again) { return read(item, again); });
}

std::vector<FoundPod> read_pods(const Input& input, Warnings& warnings) {
  PodReader reader;
  if (auto pods = reader.skim(source_of_text(input.text))) return std::move(*pods);

  const Document document = Document::parse(input);
  if (document.roots().items().empty()) throw Error(input.name, 0, "the file is empty");
  const std::vector<Object> objects = objects_in(document, "Pod");
  std::vector<FoundPod> pods;
  std::vector<const Object*> others;
  for (const Object& object : objects) {
    if (!object.is("", "Pod")) {
      others.push_back(&object);
    } else if (std::optional<FoundPod> pod = reader.read(object.root)) {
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

std::vector<FoundPod> read_pods(const std::string& path, std::size_t max_bytes,
                                Warnings& warnings) {
  if (auto pods = PodReader().skim(source_of_file(path, max_bytes))) return std::move(*pods);
  return read_pods(read_input(path, max_bytes), warnings);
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

void book_pods(Engine& engine, std::vector<FoundPod> found, const std::string& file,
               const std::function<void(JobId, std::shared_ptr<const FoundPod>)>& taken,
               Warnings& warnings) {
  if (!is_cluster(engine.graph())) {
    throw Error(file, 0, "pods need Kubernetes nodes; load them with -L");
  }
  // Each pod's tag keeps the whole list alive.
  const auto list = std::make_shared<const std::vector<FoundPod>>(std::move(found));
  const std::vector<FoundPod>& pods = *list;
  std::unordered_map<const Pod*, std::vector<Units>> requests;
  const NodeIndex nodes(engine.graph());
  const Window always = Window::from(engine.now(), 0);
  // Freed one by one, the names would leave a hole beside each booking, and slow later matches.
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_set<std::string_view> names(pods.size(), &arena);
  std::vector<const FoundPod*> repeated;
  std::vector<const FoundPod*> strays;
  std::vector<const FoundPod*> nominated;

  for (const FoundPod& pod : pods) {
    if (!names.insert(pod.name).second) {
      repeated.push_back(&pod);
      continue;
    }
    const std::shared_ptr<const FoundPod> tag(list, &pod);
    if (pod.node.empty()) {
      taken(0, tag);
      continue;
    }
    std::vector<Units>& request = requests[pod.pod.get()];
    if (request.empty()) request = to_units(pod.pod->request);
    const std::vector<Claim> claims = nodes.claims_of(pod.node, request);
    const JobId id = engine.next_job_id();
    if (claims.empty() || !engine.book(id, claims, always, Engine::Overdraw::kAllowed, tag)) {
      strays.push_back(&pod);
      continue;
    }
    taken(id, tag);
    if (pod.is_nominated) nominated.push_back(&pod);
  }
  warn_of(repeated, file, "pods that are listed twice are booked once", warnings);
  warn_of(strays, file, "pods on nodes that were not loaded are left out", warnings);
  warn_of(nominated, file,
          "nominatedNodeName is modelled as a booking, which pods of higher priority "
          "cannot take either",
          warnings);
}

PodCount count_pods(const Engine& engine, const Request& request, const Placement& placement,
                    Warnings& warnings) {
  const Amount wanted = pods_among(request.resources);
  if (wanted == 0 || !is_cluster(engine.graph())) return {};
  const Amount placed =
      wanted == 1 ? 1
                  : units_by_type(engine.tree(), placement)[*engine.graph().find_type(kPodsType)];
  const auto is_left_to_its_queue = [](const Entry& set) {
    const QueueFacts* const facts = set.tag ? &pod_tag(set.tag).pod->queueing : nullptr;
    return facts != nullptr && facts->topology == QueueFacts::Topology::kHard &&
           !facts->is_admitted;
  };
  if (std::ranges::any_of(request.resources, is_left_to_its_queue)) {
    warnings.push_back(request.source +
                       ": its podset-required-topology holds only once its queue admits it");
  }
  if (placed < wanted) {
    warnings.push_back(
        fmt::format("{}: there is room for {} of its {} pods, which is enough for it to start",
                    request.source, placed, wanted));
  }
  return {wanted, placed};
}

}  // namespace rq::kube
