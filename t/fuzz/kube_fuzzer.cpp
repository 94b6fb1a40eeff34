// Gives the bytes to everything that reads Kubernetes objects, and asks about what was read.

#include <cstdint>
#include <cstdlib>

#include "engine/explain.hpp"
#include "kube/manifest.hpp"
#include "kube/nodes.hpp"
#include "site/site.hpp"

namespace {

using namespace rq;

const Graph& example_cluster() {
  static const Graph graph = [] {
    Warnings warnings;
    const Input nodes = read_input("data/kubernetes/nodes.yaml", 1 << 20);
    return kube::read_cluster(nodes, {.allowlist = {}, .topology = {"zone", "rack"}}, warnings);
  }();
  return graph;
}

void as_nodes(const Input& input, Warnings& warnings) {
  const Engine engine(kube::read_cluster(input, {}, warnings));
}

void as_pods(const Input& input, Warnings& /*warnings*/) {
  Site(example_cluster()).load_pods(input);
}

/// A job in each of the first queues makes their controllers run.
void as_objects(const Input& input, Warnings& /*warnings*/) {
  Site site(example_cluster());
  site.load_objects(input);
  const Statement accounts = site.quota().accounts;
  for (const AccountStatement& account :
       std::span(accounts).first(std::min<std::size_t>(accounts.size(), 8))) {
    try {
      site.submit({"data/kubernetes/job.yaml"}, {.queue = account.name});
    } catch (const Error&) {
    }
  }
  site.queue({});
}

/// The matcher must find room for one set of pods exactly when counting node by node does.
void as_manifest(const Input& input, Warnings& /*warnings*/) {
  const Query query(kube::read_manifest(Document::parse(input), std::make_shared<kube::Catalog>(),
                                        example_cluster())
                        .request);
  Engine engine(example_cluster());
  const Explanation explanation = explain(engine, query);
  if (explanation.task_sets.size() != 1) return;
  const Explanation::TaskSet& pods = explanation.task_sets.front();
  if ((pods.room >= pods.least) != (explanation.verdict == Explanation::Verdict::kNow)) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto read : {as_nodes, as_pods, as_objects, as_manifest}) {
    try {
      Warnings warnings;
      read(decode_input("fuzz", std::string(reinterpret_cast<const char*>(data), size), 1 << 20),
           warnings);
    } catch (const Error&) {
    }
  }
  return 0;
}
