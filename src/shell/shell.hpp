#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"

namespace rq {

struct Options;
class Output;

namespace kube {
class Dump;
}
namespace service {
struct Options;
}

/// What needs HTTP and TLS.
struct Network {
  void (*serve)(const Options& options, Output& out, Output& err);
  void (*read_cluster)(const service::Options& options, kube::Dump& dump, Warnings& warnings);
};

/// The whole of the program `resource-query`. Returns its exit status. Without `network`, --serve
/// and --kubeconfig run the program `resource-query-serve` in its place, so that no other run loads
/// HTTP and TLS.
int run_resource_query(const std::vector<std::string>& arguments, const Network* network = nullptr);

/// The arguments that those of `kubectl resource-query` stand for: the words from a command's name
/// on are that command, and without a machine it reads kubectl's own cluster.
std::vector<std::string> arguments_of_plugin(std::vector<std::string> words);

}  // namespace rq
