// The node groups and the autoscaler of a queue file, and what `plan --add` offers.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "io/document.hpp"

namespace rq {

inline constexpr Amount kMaxGroupNodes = 100'000;
inline constexpr std::size_t kMaxNodeGroups = 100;

/// Nodes of one kind, of which there can be more or fewer.
struct NodeGroupSpec {
  std::string name;
  /// A node or a node pool to copy. Without it or `cpus`, the group's own nodes are copied.
  std::string like = {};
  /// What a node has that is described, and not copied.
  double cpus = 0;
  Amount memory_mib = 0;
  Amount gpus = 0;
  std::map<std::string, std::string> labels = {};
  /// As kubectl takes them: "KEY=VALUE:EFFECT".
  std::vector<std::string> taints = {};
  /// A hostlist of the machine's nodes that belong to it, or "".
  std::string members = {};

  /// These count its members too. By default it starts with those, or else with `least`.
  Amount least = 0;
  std::optional<Amount> most = {};
  std::optional<Amount> nodes = {};
  /// Of one node; 0 if none is given.
  double price = 0;
  double hourly_price = 0;
  /// From the order for a node until it takes work.
  Time start_up = 120;
  std::int64_t priority = 0;
  /// It is in no file, and was made for a plan. Every node like its model is a member.
  bool is_offer = false;
  /// Where it was declared, for messages.
  std::string source = {};
  int line = 0;

  /// What is bought stays.
  bool is_bought() const { return price > 0; }
  /// An autoscaler would set its size.
  bool is_elastic() const { return !is_bought() && most > least; }
};

/// How to choose among the groups that would help.
enum class Expander { kLeastWaste, kMostPods, kLeastNodes, kPrice, kPriority, kRandom };

/// The defaults are those of Kubernetes' Cluster Autoscaler.
struct AutoscalerSpec {
  bool is_on = true;
  /// Each breaks the ties of the one before, and chance those of the last.
  std::vector<Expander> expanders = {Expander::kLeastWaste};
  Time scan_interval = 10;
  bool scales_down = true;
  /// A node that is used less than this may go, once it has been so for `unneeded_time`.
  double threshold = 0.5;
  Time unneeded_time = 600;
  Time delay_after_add = 600;
  /// The most nodes to go in one scan.
  Amount parallelism = 10;
};

/// All throw with file, line and cause.
std::vector<NodeGroupSpec> read_node_groups(Value list, const std::string& file);
AutoscalerSpec read_autoscaler(Value value);
/// "like=m001,price=9", or the name of a group. Throws with the cause.
NodeGroupSpec parse_offer(std::string_view text);

}  // namespace rq
