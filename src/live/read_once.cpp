#include "live/read_once.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "live/api_client.hpp"
#include "live/http.hpp"

namespace rq::service {
namespace {

struct ListedKind {
  /// "" for the core group.
  std::string_view group;
  std::string_view kind;
  /// The first that is served is used.
  std::string_view versions = "v1";
};

constexpr std::string_view kDeviceVersions = "v1 v1beta2 v1beta1";
constexpr ListedKind kListedKinds[] = {
    {"", "Node"},
    {"", "Pod"},
    {"", "Namespace"},
    {"", "LimitRange"},
    {"", "ResourceQuota"},
    {"", "PersistentVolumeClaim"},
    {"", "PersistentVolume"},
    {"policy", "PodDisruptionBudget"},
    {"scheduling.k8s.io", "PriorityClass"},
    {"node.k8s.io", "RuntimeClass"},
    {"storage.k8s.io", "StorageClass"},
    {"storage.k8s.io", "CSIDriver"},
    {"storage.k8s.io", "CSINode"},
    {"storage.k8s.io", "CSIStorageCapacity"},
    {"storage.k8s.io", "VolumeAttachment"},
    {"resource.k8s.io", "DeviceClass", kDeviceVersions},
    {"resource.k8s.io", "ResourceSlice", kDeviceVersions},
    {"resource.k8s.io", "ResourceClaim", kDeviceVersions},
    {"resource.k8s.io", "ResourceClaimTemplate", kDeviceVersions},
    {"trainer.kubeflow.org", "ClusterTrainingRuntime", "v1alpha1"},
    {"trainer.kubeflow.org", "TrainingRuntime", "v1alpha1"},
};

/// Waits and asks again for as long as the server says when to, within reason.
int get_patiently(ApiClient& client, const std::string& target, std::string& body) {
  constexpr int kMostTries = 10;
  constexpr std::int64_t kLongestWait = 60;
  for (int tries = 1;; ++tries) {
    const int status = client.get_page(target, body);
    const std::optional<std::int64_t> seconds = client.retry_after();
    if (status == kOk || !seconds || *seconds > kLongestWait || tries == kMostTries) return status;
    std::this_thread::sleep_for(std::chrono::seconds(*seconds));
  }
}

/// Returns the status of the first page.
int list_into(kube::Dump& dump, ApiClient& client, const std::string& path, const std::string& name,
              Warnings& warnings) {
  std::string next;
  do {
    std::string page;
    const int status = get_patiently(client, page_of(path, next), page);
    if (status != kOk && next.empty()) return status;
    if (status != kOk) throw Error(describe_status(status) + " for a later page");
    const Document document = parse_answer({name, std::move(page)});
    dump.add(document, warnings);
    const std::string_view more = kube::root_of(document)["metadata"]["continue"].text();
    if (!more.empty() && more == next) throw Error("the API server sends the same page again");
    next = more;
  } while (!next.empty());
  return kOk;
}

}  // namespace

void read_cluster_once(const Options& options, kube::Dump& dump, Warnings& warnings) {
  std::error_code absent;
  if (options.kubeconfig.find(':') != std::string::npos &&
      !std::filesystem::exists(options.kubeconfig, absent)) {
    throw Error(options.kubeconfig, 0,
                "several kubeconfigs are not merged; name one with --kubeconfig");
  }
  ApiAccess access =
      parse_kubeconfig(read_credentials(options.kubeconfig), read_credentials, options.context);
  run_plugin(access);
  const BearerToken token(access);
  // A server that hangs up must give an error, and not end the program.
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> forbidden;
  {
    ApiClient client(access, token);
    for (const auto& [group, kind, versions] : kListedKinds) {
      const std::string plural = plural_of(lower_case(kind));
      try {
        int status = kNotFound;
        for (const std::string_view version : split(versions, " ")) {
          if (status != kNotFound) break;
          const std::string root = group.empty() ? "api" : fmt::format("apis/{}", group);
          status = list_into(dump, client, fmt::format("/{}/{}/{}", root, version, plural), plural,
                             warnings);
        }
        if (status == kForbidden && kind != "Node") {
          dump.catalog.forbidden.emplace(kind);
          forbidden.push_back(plural);
        } else if (status == kOk || (status == kNotFound && !group.empty())) {
          dump.catalog.listed.emplace(kind);
        } else {
          throw Error(describe_status(status));
        }
      } catch (const Error& error) {
        throw Error(fmt::format("cannot list the {} of {}: {}", plural, access.server.text(),
                                error.what()));
      }
    }
  }
  std::signal(SIGPIPE, on_broken_pipe);
  if (forbidden.empty()) return;
  warnings.push_back(fmt::format(
      "the role may not list {}, so answers that depend on them are unknown", in_a_row(forbidden)));
}

}  // namespace rq::service
