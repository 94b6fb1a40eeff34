#include "kube/pods.hpp"

#include <fmt/core.h>

#include "kube/json_pieces.hpp"
#include "kube/object.hpp"
#include "kube/pod_request.hpp"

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

}  // namespace rq::kube
