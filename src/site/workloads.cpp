// Reads manifests, with the queues that they declare, and counts their pods.
#include "site/workloads.hpp"

#include <filesystem>

#include "kube/dump.hpp"
#include "site/queues.hpp"

namespace rq {

Amount pods_in(const Request& request, std::span<const Amount> counts) {
  const std::vector<const Entry*> entries = entries_of(request);
  Amount pods = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i]->on_one_node) continue;
    const Amount most = entries[i]->is_dormant ? 0 : entries[i]->count.max();
    pods = saturating_add(pods, counts.empty() ? most : counts[i]);
  }
  return pods;
}

Amount Workloads::pods() const {
  Amount sum = 0;
  for (const kube::WorkloadRequest& one : all) {
    if (one.kind != "DaemonSet") sum = saturating_add(sum, pods_in(one.request));
  }
  return sum;
}

void Workloads::doubt_growth(const Request& request, Warnings& doubts) const {
  if (const auto index = queues->find_queue(request.queue)) {
    rq::doubt_growth(queues->queues[*index], request, doubts);
  }
}

std::vector<Document> Site::read_manifests(std::span<const std::string> paths, Warnings& warnings) {
  std::vector<Document> documents;
  for (const std::string& path : paths) {
    const std::size_t before = documents.size();
    std::error_code absent;
    const bool is_folder = std::filesystem::is_directory(path, absent);
    for (const std::string& file : is_folder ? kube::files_in(path) : std::vector{path}) {
      Document document = Document::parse(read(file));
      if (kube::has_objects(document)) {
        documents.push_back(std::move(document));
      } else {
        warnings.push_back(Error::located(file, 0, "skipped, since it holds no Kubernetes object"));
      }
    }
    // As when the program before it in a pipe has failed.
    if (documents.size() == before) {
      throw Error(path == "-" ? "standard input" : path, 0, "it holds no Kubernetes object");
    }
  }
  return documents;
}

Workloads Site::workloads_in(std::span<const Document> documents, const Graph& graph,
                             Warnings& warnings) const {
  kube::CatalogPtr catalog;
  std::vector<kube::WorkloadRequest> all =
      kube::read_each_workload(documents, jobspecs_.catalog(), graph, warnings, &catalog);
  std::vector<std::string> files;
  files.reserve(documents.size());
  for (const Document& document : documents) files.push_back(document.name());
  return {std::move(all),
          queues_with(catalog == jobspecs_.catalog() ? nullptr : catalog.get(), files, warnings)};
}

}  // namespace rq
