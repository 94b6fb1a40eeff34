// What slurm.conf and the files beside it declare: a plain value, with no jobs.
#pragma once

#include <boost/dynamic_bitset.hpp>

#include "slurm/doubt.hpp"
#include "slurm/job_options.hpp"

namespace rq::slurm {

/// Indexed as Config::nodes.
using NodeSet = boost::dynamic_bitset<std::uint64_t>;

template <typename Visit>
void for_each_node(const NodeSet& nodes, Visit visit) {
  for (std::size_t n = nodes.find_first(); n != NodeSet::npos; n = nodes.find_next(n)) visit(n);
}

struct Node {
  std::string name;
  Amount sockets = 1;
  /// In all, without those that are set aside for the system.
  Amount cores = 1;
  /// The CPUs that a core counts as, and the threads that it has.
  Amount threads = 1;
  Amount hardware_threads = 1;
  /// In MiB, without and with what is set aside.
  Amount memory = 1;
  Amount real_memory = 1;
  Amount tmp_disk = 0;
  Amount weight = 1;
  std::vector<std::string> features = {};
  std::vector<Gres> gres = {};
  /// Down, drained or otherwise closed to new jobs.
  bool is_down = false;
  /// Those that it lies under, at any level.
  std::vector<std::size_t> switches = {};

  Amount cpus() const { return cores * threads; }
  Amount gpus() const { return count_gpus(gres); }
};

struct Switch {
  std::string name;
  NodeSet nodes = {};
  /// 0 for a leaf.
  int level = 0;
  /// Itself, at the top.
  std::size_t parent = 0;
  /// To each other switch, in links; -1 if there is no way.
  std::vector<std::int16_t> distances = {};
};

enum class PreemptMode { kOff, kCancel, kRequeue };

/// What a job gets that does not say, and the most memory that it may ask for.
struct JobDefaults {
  Memory memory = {};
  Memory max_memory = {};
  Amount cpus_per_gpu = 0;
  Amount memory_per_gpu = 0;
};

/// Names that are let in or kept out. With neither, all are let in.
struct Access {
  std::vector<std::string> allowed = {};
  std::vector<std::string> denied = {};
};

struct Partition {
  enum State { kUp, kDown, kDrain, kInactive };

  std::string name;
  NodeSet nodes = {};
  State state = kUp;
  Time max_time = kForever;
  /// 0 for `max_time`.
  Time default_time = 0;
  Amount min_nodes = 0;
  Amount max_nodes = kUnbounded;
  Amount tier = 1;
  Amount job_factor = 1;
  JobDefaults defaults = {};
  bool is_exclusive = false;
  bool may_oversubscribe = false;
  bool takes_least_loaded = false;
  bool is_root_only = false;
  bool needs_reservation = false;
  Access accounts = {};
  Access qos_names = {};
  /// The QOS whose limits apply to all its jobs, or "".
  std::string qos = {};
  PreemptMode preempt_mode = PreemptMode::kOff;
  TresWeights billing_weights = {};
  Tres total = {};
  Doubts doubts = {};

  Amount billing_for(const Tres& tres, bool takes_largest) const;
};

struct PrioritySettings {
  bool is_multifactor = true;
  Amount age = 0;
  Amount association = 0;
  Amount fair_share = 0;
  Amount job_size = 0;
  Amount partition = 0;
  Amount qos = 0;
  TresWeights tres = {};
  /// 0 for no decay.
  Time half_life = 7 * kDay;
  Time max_age = 7 * kDay;
  Time period = 5 * kMinute;
  Amount dampening = 1;
  bool is_fair_tree = true;
  bool favors_small = false;
  bool size_is_relative_to_time = false;
  bool always_accrues = false;
  bool bills_largest = false;
  bool scales_association = true;
  bool scales_partition = true;
  bool scales_qos = true;
  bool scales_tres = true;
};

/// SchedulerParameters, by their own names. A limit of 0 is none.
struct SchedulerSettings {
  bool backfills = true;
  bool defer = false;
  bool assoc_limit_stop = false;
  bool bf_one_resv_per_job = false;
  Amount default_queue_depth = 100;
  Amount partition_job_depth = 0;
  Amount sched_interval = 60;
  Amount sched_max_job_start = 0;
  Amount bf_interval = 30;
  /// In minutes.
  Amount bf_window = 1440;
  Amount bf_resolution = 60;
  Amount bf_window_linear = 0;
  Amount bf_max_job_test = 500;
  Amount bf_max_job_user = 0;
  Amount bf_max_job_part = 0;
  Amount bf_max_job_user_part = 0;
  Amount bf_max_job_assoc = 0;
  Amount bf_max_job_start = 0;
  Amount bf_max_job_array_resv = 20;
  Amount bf_job_part_count_reserve = 0;
  Amount bf_min_age_reserve = 0;
  Amount bf_min_prio_reserve = 0;
};

struct Config {
  enum class Enforcement { kNo, kAny, kAll };
  enum class PreemptType { kNone, kPartition, kQos };

  /// The file, for messages.
  std::string source;
  std::string cluster = "cluster";
  /// It comes from a listing of nodes, which says little else.
  bool is_listing = false;
  /// In Slurm's order.
  std::vector<Node> nodes = {};
  std::vector<Partition> partitions = {};
  /// "" if there is none.
  std::string default_partition = {};
  /// Empty without a tree.
  std::vector<Switch> switches = {};
  std::vector<std::string> gres_names = {};
  Tres licenses = {};

  JobDefaults defaults = {};
  bool is_cons_res = false;
  /// CR_CPU: a job still has its cores to itself, but counts as only the CPUs that it uses.
  bool counts_used_cpus = false;
  bool tracks_memory = true;
  bool takes_least_loaded = false;
  Enforcement partition_limits = Enforcement::kNo;
  bool enforces_associations = false;
  bool enforces_limits = false;
  bool enforces_qos = false;
  bool requeues = true;
  Amount max_array_size = 1001;
  PreemptType preempt_type = PreemptType::kNone;
  PreemptMode preempt_mode = PreemptMode::kOff;
  bool preempts_youngest_first = false;
  PrioritySettings priority = {};
  SchedulerSettings scheduler = {};
  Doubts doubts = {};

  std::optional<std::size_t> find_node(std::string_view name) const;
  std::optional<std::size_t> find_partition(std::string_view name) const;
  NodeSet no_nodes() const { return NodeSet(nodes.size()); }
  /// Throws, with the cause alone, if one is unknown.
  NodeSet nodes_named(std::string_view hosts) const;
  std::vector<std::string> names_of(const NodeSet& set) const;
  /// Once the nodes and partitions are as they will stay: works out the totals of each partition.
  void count_up();
};

/// Adds it under its name and, if it has one, under its type.
void add_gres(Tres& tres, const Gres& gres, Amount count);

}  // namespace rq::slurm
