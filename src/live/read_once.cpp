#include "live/read_once.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "live/api_client.hpp"
#include "live/backoff.hpp"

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
ApiReply get_with_retries(ApiClient& client, const std::string& target) {
  constexpr int kMostTries = 10;
  constexpr std::chrono::seconds kLongestWait(60);
  Backoff backoff(std::chrono::milliseconds(50), std::chrono::seconds(1));
  for (int tries = 1;; ++tries) {
    ApiReply reply = client.call({target});
    const bool is_put_off = reply.status == kTooManyRequests || reply.retry_after.count() > 0;
    if (reply.is_ok() || !is_put_off || reply.retry_after > kLongestWait || tries == kMostTries) {
      return reply;
    }
    std::this_thread::sleep_for(backoff.next(reply.retry_after));
  }
}

/// Returns the reply for the first page if that failed.
ApiReply list_into(kube::Dump& dump, ApiClient& client, const std::string& path,
                   const std::string& name, Warnings& warnings) {
  std::string next;
  do {
    ApiReply reply = get_with_retries(client, page_of(path, next));
    if (!reply.is_ok() && next.empty()) return reply;
    if (!reply.is_ok()) throw Error("for a later page, " + reply.cause());
    const Document document = parse_answer({name, std::move(reply.body)});
    dump.add(document, warnings);
    const std::string_view more = kube::root_of(document)["metadata"]["continue"].text();
    if (!more.empty() && more == next) throw Error("the API server sends the same page again");
    next = more;
  } while (!next.empty());
  return {kOk};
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
  Credentials credentials(access);
  // A server that hangs up must give an error, and not end the program.
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> forbidden;
  {
    ApiClient client(credentials);
    for (const auto& [group, kind, versions] : kListedKinds) {
      const std::string plural = plural_of(lower_case(kind));
      try {
        ApiReply reply{kNotFound};
        for (const std::string_view version : split(versions, " ")) {
          if (reply.status != kNotFound) break;
          const std::string root = group.empty() ? "api" : fmt::format("apis/{}", group);
          const std::string path = kind == "Pod" ? std::string(kUnfinishedPods)
                                                 : fmt::format("/{}/{}/{}", root, version, plural);
          reply = list_into(dump, client, path, plural, warnings);
        }
        const int status = reply.status;
        if (status == kForbidden && kind != "Node") {
          dump.catalog.forbidden.emplace(kind);
          forbidden.push_back(plural);
        } else if (status == kOk || (status == kNotFound && !group.empty())) {
          dump.catalog.listed.emplace(kind);
        } else {
          throw Error(reply.cause());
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
