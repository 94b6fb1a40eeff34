// The front door: a machine with its jobs, queues, clock and nested instances. Each operation is
// one function, which prints nothing and returns a value with its warnings. One that throws an
// Error has changed neither the machine nor the jobs. A site is for one thread at a time.
#pragma once

#include <atomic>

#include "flux/result_writer.hpp"
#include "kube/pods.hpp"
#include "sched/scheduler.hpp"
#include "site/jobspec_cache.hpp"
#include "site/options.hpp"
#include "site/results.hpp"

namespace rq {

struct PlanOrder;
struct Planned;
struct ReplaySetUp;
class Sources;
struct Workloads;
namespace saved {
class ClusterReader;
class ClusterWriter;
struct Instance;
struct Source;
struct State;
}  // namespace saved

/// Where a job is to wait. What is not given is taken from its file.
struct QueueChoice {
  std::optional<std::string> queue = {};
  std::optional<std::string> priority = {};
  /// Whose it is, for fair share.
  std::string user = {};
  std::string account = {};
};

struct FillOrder {
  std::span<const std::string> jobspecs;
  /// Stop once the load is this high; above 1, only when nothing fits.
  double load = 2;
  /// Fill the instances below, on threads.
  bool is_parallel = false;
  /// Stop after the match under way when this becomes true.
  const std::atomic<bool>* interrupted = nullptr;
};

struct ReplayOrder {
  std::string trace;
  /// Those of sacct output that has no header.
  std::string columns = {};
  /// A bare count of cores, which comes before the loaded machine and the trace's header; or 0.
  Amount cores = 0;
  /// By default, resources if there is a graph.
  std::optional<Reserve> reserve = {};
  /// The window, as dates or as times on the trace's clock.
  std::optional<std::string> from = {};
  std::optional<std::string> to = {};
  /// A file of outages.
  std::optional<std::string> events = {};
  double load = 1;
  /// In place of each queue's.
  std::optional<std::string> queue_order = {};
  /// A single replay takes the first seed.
  CompareOptions options = {};
};

class NoSuchResource : public Error {
 public:
  using Error::Error;
};

/// A placement that was given could not be booked.
class NotBooked : public Error {
 public:
  using Error::Error;
};

class SlurmSite;

class Site {
 public:
  /// Reads no file.
  explicit Site(Graph graph, SiteOptions options = {},
                std::shared_ptr<const kube::Catalog> catalog = {});
  ~Site();
  /// Reads the files that the options name. The machine is `machine` if that is not null.
  static std::unique_ptr<Site> open(const SiteOptions& options, const Input* machine,
                                    Warnings& warnings);
  /// Kubernetes objects: running pods become jobs, and classes and queues are declared.
  Notes load_pods(const Input& input);
  Notes load_objects(const Input& input);
  /// An independent site with the same machine and jobs. Throws if queues or instances are in use.
  std::unique_ptr<Site> clone();

  // Saving, of the first instance and all below it.
  saved::State state();
  /// The file is whole or stays as it was.
  Notes save(const std::string& file);
  /// Of `given`, only the limits count, and the match policy, format and user if they were named.
  static std::unique_ptr<Site> resume(const Input& input, const SiteOptions& given);
  static std::unique_ptr<Site> resume(const std::string& file, const SiteOptions& given);
  /// The path of the instance that was told to save.
  const std::string& resumed_at() const { return resumed_at_; }

  // Matching, which goes past the queues.
  MatchResult match(Operation operation, const Jobspec& jobspec);
  /// One line on why the last match found nothing.
  std::string reason_for(const MatchResult& result) {
    return reason_for_refusal(whole_engine(), *result.query);
  }
  /// Allocates the jobspecs in turn until none fits. Throws if one would fit for ever.
  FillResult fill(const FillOrder& order);
  /// Books a placement that was written earlier. `reader` is as for `read_claims`.
  MatchResult update(JobId id, std::string_view reader, const std::string& file, Window window);

  // Questions. Where queues are declared or in use, they are about submitting the job.
  ExplainResult explain(const Jobspec& jobspec, const QueueChoice& choice = {});
  NodeList candidates(const Jobspec& jobspec, const QueueChoice& choice = {});

  // What-ifs on a Kubernetes cluster. All but `add_nodes` leave it as it was.
  /// Each path is a file, a folder or "-".
  CheckResult check(std::span<const std::string> paths);
  CheckResult check(const Input& manifests);
  /// Each name is that of a node, or of a zone or the like.
  DrainResult drain(std::span<const std::string> names);
  /// Each node in turn or, given a label, the nodes with each of its values.
  DrainResult drain_each(std::string_view level);
  PendingList pending();
  /// Each gets the DaemonSet pods that the model has.
  NodeList add_nodes(Amount count, const std::string& model);

  // Jobs, however they came.
  JobId job_id(std::string_view id_or_name) const { return jobs_.id_of(id_or_name); }
  JobResult job(JobId id, bool with_placement);
  JobList jobs() const;
  /// The next job gets the first free id above this one.
  void continue_ids_after(JobId id) { engine_.continue_ids_after(id); }
  Released cancel(JobId id);
  Released cancel_part(JobId id, std::string_view reader, const std::string& file);

  // The queues, which belong to the first instance. All instances share its clock.
  /// A `runtime` of 0 is the jobspec's duration.
  QueueResult submit(const Jobspec& jobspec, const QueueChoice& choice = {}, Time runtime = 0);
  /// `count` is that of the entry with the label or, if `is_relative`, what to add to it.
  QueueResult resize(JobId id, Amount count, bool is_relative, std::string_view label);
  /// Without ids, of all that were submitted.
  QueueList queue(std::span<const JobId> ids);
  /// The same for the jobs that wait, with their expected starts.
  QueueList forecast(std::span<const JobId> ids);
  /// The accounts of all the queues that have quotas.
  QuotaList quota();
  /// Without a duration, until nothing more will happen.
  ClockResult advance(std::optional<Time> duration, const std::atomic<bool>& interrupted);

  // The machine. A `path` may also be the name of a resource, if no other has it.
  /// Without a format, in the match format.
  FindResult find(const std::string& expression, std::string_view format = {});
  /// Without a path, of each subsystem that is matched on.
  Outlines show(const std::optional<std::string>& path);
  Resources resources(const std::string& path);
  Resources resources(const Idset& ranks) {
    engine_.purge();
    return {{}, ranks.text(), &engine_.graph(), engine_.vertices_of(ranks)};
  }
  Notes set_status(const Resources& resources, bool down);
  Notes set_property(const Resources& resources, const std::string& key, const std::string& value);
  Notes remove(const Resources& resources);
  Notes attach(const std::string& file);
  /// As Engine::replace_graph.
  Notes replace_machine(Graph graph, std::span<const VertexId> new_ids);

  // Nested instances, each of which is one job without an end to its parent.
  InstanceList create_instance(const std::string& name, const Jobspec& jobspec,
                               const std::string& policy);
  /// Divides the idle nodes evenly.
  InstanceList split(std::size_t parts, const std::string& policy);
  /// Ends a child with all its jobs and children, and takes its resources back.
  Notes destroy(Site& child);
  InstanceList instances();
  /// Paths are as in a file system: "a/b", "..", "/".
  Site& instance_at(std::string_view path);
  std::string path() const;
  const std::string& name() const { return name_; }
  Site* parent() const { return parent_; }
  const std::vector<std::unique_ptr<Site>>& children() const { return children_; }

  // Replays, on an empty copy of the machine.
  /// Without a queue file, through the site's own queues. A policy replaces that of each.
  Replayed replay(const ReplayOrder& order, const std::optional<std::string>& queue_file,
                  const std::optional<std::string>& policy);
  /// Each scenario is a queue file, the name of a queue policy or "recorded". Variations, as
  /// "KEY=A,B", multiply them or, if there is none, the site's own queues.
  Comparison compare(const ReplayOrder& order, std::span<const std::string> scenarios,
                     std::span<const std::string> variations = {});
  /// The cheapest machine on which a replay meets its targets, or `check` passes. See
  /// site/plan.hpp.
  Planned plan_for_trace(const PlanOrder& order);
  Planned plan_for_manifests(const PlanOrder& order);

  // The match times here and in the instances below.
  StatResult stat() const;
  Notes reset_statistics();

  /// With no trace of the nodes that were removed. `match` and `fill` do without that, so that a
  /// machine whose nodes go one by one is not rebuilt for each.
  const Engine& engine() { return whole_engine(); }
  /// For a live cluster, which books its own pods and times their plans.
  Engine& live_engine() { return engine_; }
  Statistics& statistics() { return statistics_; }

 private:
  struct Route;
  class QueueCheck;

  Site(const Site& original, Snapshot snapshot);
  friend class SlurmSite;

  /// `remove` may only retire a node; see Engine::retire. So an operation that reads the graph
  /// starts with this, before it takes any vertex's id. A site with queues has no such nodes.
  Engine& whole_engine() {
    engine_.purge();
    return engine_;
  }
  Input read(const std::string& path);
  void use_slurm(std::unique_ptr<SlurmSite> slurm);
  void declare_objects(std::span<const Input> files, Warnings& warnings);
  static std::unique_ptr<Site> open_slurm(const SiteOptions& options, const Input& machine,
                                          Warnings& warnings);

  /// Notes them in `catalog`.
  void book_pods(std::vector<kube::FoundPod> pods, const std::string& file, kube::Catalog& catalog,
                 Warnings& warnings);
  Notes attach_nodes(const Input& input);
  /// Those that may grow by themselves: the queue file's, and a cluster's other node pools.
  std::vector<NodeGroupSpec> node_groups();
  /// A trace's jobs that are too wide for its own machine are kept if it is `for_any_machine`.
  ReplaySetUp set_up_replay(const ReplayOrder& order, const std::optional<std::string>& queue_file,
                            const std::optional<std::string>& policy, bool for_any_machine,
                            Warnings& warnings);
  std::vector<Document> read_manifests(std::span<const std::string> paths, Warnings& warnings);
  Workloads workloads_in(std::span<const Document> documents, const Graph& graph,
                         Warnings& warnings) const;
  CheckResult checked(const std::vector<Document>& documents, CheckResult result);
  void add_growths(Workloads workloads, CheckResult& result);
  DrainResult drained(std::vector<kube::Drain> drains, bool is_each);
  /// Throws if a rule that bears on it cannot be judged.
  void refuse_if_in_doubt(const Query& query);
  /// Makes the result `unknown`, if the request is in doubt and would match otherwise.
  bool is_unknown(MatchResult& result);
  std::string_view format(const Booking& booking, const Request* request = nullptr);
  std::size_t fill_here(const FillOrder& order);
  JobInfo info(JobId id, const Job& job) const;
  bool is_submitted(JobId id) const;
  bool has_queues_or_instances() const { return scheduler_ || slurm_ || !children_.empty(); }

  Scheduler& scheduler();
  void declare_queues(QueueConfig config);
  /// With those that the files have added to a catalog. If that is null, they are the site's own.
  std::shared_ptr<const QueueConfig> queues_with(const kube::Catalog* catalog,
                                                 std::span<const std::string> files,
                                                 Warnings& warnings) const;
  static bool has_declared(const QueueConfig& config);
  std::unique_ptr<Rehearsal> rehearsal_with(const QueueConfig& config);
  /// Kept to the nodes of the queue, and of the flavors that it would get.
  std::shared_ptr<const Query> within(const std::optional<Route>& route,
                                      std::shared_ptr<const Query> query);
  void record_eviction(const Stranger& stranger, const QueuedJob& by);
  std::optional<Route> route(const JobspecCache::Parsed& parsed, const QueueChoice& choice,
                             Notes& notes);
  Admission rehearse(const Route& route, const Request& request, Explanation& explanation);
  void record(JobEvent event, const QueuedJob& job);
  /// Lets the queues act on what was freed or taken by other means, and adds what they did.
  Notes settled(Notes notes = {});
  Notes with_events(Notes notes = {});
  Notes on_new_graph(std::span<const JobId> ended);

  std::string path_of(std::string_view text);

  saved::Instance saved_instance(saved::ClusterWriter& cluster);
  /// Gives the query of each source that is a request.
  std::vector<std::shared_ptr<const Query>> read_again(std::vector<saved::Source> sources,
                                                       const saved::ClusterReader& cluster);
  /// Those of the table, with the statistics and the instances below.
  void restore_jobs(saved::Instance& instance, const saved::ClusterReader& cluster);

  Site& root() { return parent_ == nullptr ? *this : parent_->root(); }
  Site* child(std::string_view name) const;
  Site& add_child(Graph graph, Settings settings, std::string name, JobId lease);
  void adopt(std::string name, Placement placement, const std::string& policy, InstanceList& list);
  void list_instances(const Site& asked, InstanceList& list);
  /// Both throw if a child has the job's resources, or any at or below the vertex.
  void check_not_lent(JobId id) const;
  void check_not_lent_at(VertexId v) const;
  class ChildClocks;

  SiteOptions options_;
  Engine engine_;
  JobspecCache jobspecs_{engine_};
  JobTable jobs_;
  Statistics statistics_;
  std::unique_ptr<ResultWriter> writer_;
  std::string written_;
  /// Never null.
  std::shared_ptr<Sources> sources_;
  std::string resumed_at_ = "/";

  /// The pods that were found without a node.
  std::vector<std::shared_ptr<const kube::FoundPod>> pending_;

  QueueConfig queues_ = QueueConfig::single();
  /// Made on first use, so that a site that only matches does not pay for it.
  std::unique_ptr<Scheduler> scheduler_;
  /// Since the last result.
  std::vector<Event> events_;
  /// The table's row for the job that is being submitted.
  Job arriving_ = {};
  bool has_warned_of_depth_ = false;
  /// Null unless the machine is a Slurm cluster, whose queue is then the only one.
  std::unique_ptr<SlurmSite> slurm_;

  std::string name_;
  Site* parent_ = nullptr;
  /// The parent's job that holds this instance's resources.
  JobId lease_ = 0;
  std::vector<std::unique_ptr<Site>> children_;
};

}  // namespace rq
