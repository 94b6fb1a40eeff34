// The parts of reading a configuration, which slurm.conf and scontrol's listings share.
#pragma once

#include <fmt/core.h>

#include "slurm/config.hpp"
#include "slurm/read/record.hpp"

namespace rq::slurm {

/// Each node has its own copy of the names of its features and partitions, so that one short line
/// could otherwise take any amount of memory.
class LabelBudget {
 public:
  void spend(std::string_view label, std::size_t nodes) {
    bytes_ += (kOverhead + label.size()) * nodes;
  }
  bool is_overspent() const { return bytes_ > (kMostMib << 20); }
  static std::string refusal(std::string_view labels) {
    return fmt::format("the {} of all nodes would take over {} MiB", labels, kMostMib);
  }

 private:
  static constexpr std::size_t kOverhead = 64;
  static constexpr std::size_t kMostMib = 256;
  std::size_t bytes_ = 0;
};

/// From slurm.conf, with gres.conf and topology.conf beside it; or from a listing of nodes, whose
/// records then go to `listed`.
Config read_config(const Input& input, std::vector<Record>& listed, Warnings& warnings);

/// All of slurm.conf but its nodes and partitions, as one record.
void read_settings(const Record& settings, Config& config, Warnings& warnings);
void read_job_defaults(const Record& record, JobDefaults& defaults);
/// What cannot be followed is kOff, and a doubt.
PreemptMode read_preempt_mode(const Record& record, PreemptMode otherwise, Doubts& doubts);
/// "FILE:LINE: KEY=VALUE is not followed"
Doubt not_followed(const Record& record, std::string_view key, Doubt::Scope scope);

/// Without its name.
Node read_node(const Record& record);
bool is_closed_to_jobs(const Record& node);
/// Those that the key names; none if it is absent.
NodeSet nodes_in(const Record& record, std::string_view key, const Config& config);
/// Adds the partition, or changes what the record gives of it.
void read_partition(const Record& record, const std::map<std::string, NodeSet>& node_sets,
                    Config& config);
void read_gres_conf(const Input& input, Config& config);
void read_topology(const Input& input, Config& config, Warnings& warnings);

}  // namespace rq::slurm
