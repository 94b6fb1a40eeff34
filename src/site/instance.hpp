#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "flux/result_writer.hpp"
#include "site/job_history.hpp"
#include "site/jobspec_cache.hpp"
#include "site/statistics.hpp"

namespace rq {

struct TimedAnswer : Answer {
  /// From having the jobspec's name to having the formatted result in memory.
  double seconds = 0;
};

/// An engine as a user meets it: it takes jobspec files, formats and times its matches, remembers
/// its jobs, and can hand resources to instances below it.
class Instance {
 public:
  static constexpr std::int64_t kLongestWithoutALookNs = 10'000'000;

  Instance(Graph graph, Settings settings, std::string match_format);

  Engine& engine() { return engine_; }
  const Engine& engine() const { return engine_; }
  JobspecCache& jobspecs() { return jobspecs_; }
  ResultWriter& writer() { return *writer_; }
  JobHistory& history() { return history_; }
  Statistics& statistics() { return statistics_; }

  /// Leaves the placement in `text()`. Throws if the jobspec is bad. Every change made to the file
  /// before `asked_at` counts, and so does any that is older than `kLongestWithoutALookNs`.
  TimedAnswer match(Operation operation, const std::string& jobspec,
                    Instant asked_at = this_instant());
  TimedAnswer match(Operation operation, const Input& jobspec);
  /// The request, if there is one, gives the vertices their labels.
  std::string_view format(const Booking& booking, const Request* request = nullptr);
  /// Valid until the instance or its writer is next used.
  std::string_view text() const { return text_; }
  /// That of the last match. A pipe could not be read again.
  const Query& last_query() const { return *last_query_; }
  /// Throws if the job is not booked, or belongs to a child.
  void cancel(JobId id);

  /// "/" for the first, and "/a/b" below it.
  std::string path() const;
  const std::string& name() const { return name_; }
  Instance* parent() const { return parent_; }
  /// The parent's job that holds its resources.
  JobId job() const { return job_; }
  const std::vector<std::unique_ptr<Instance>>& children() const { return children_; }
  /// Null if there is none.
  Instance* child(std::string_view name) const;

  /// Allocates the request until the child is destroyed. Null if it does not fit.
  Instance* create_child(const std::string& name, const Query& query, const std::string& policy);
  /// Divides the idle nodes evenly among new children. Throws if there are fewer than `parts`.
  void split(std::size_t parts, const std::string& policy);
  /// Returns its resources, ending all its jobs and children.
  void destroy(Instance& child);
  /// Throws if a child has the job's resources.
  void check_not_lent(JobId id) const;
  /// Throws if a child has the vertex, or anything below it.
  void check_not_lent_at(VertexId v) const;

 private:
  /// Of `last_query_`.
  TimedAnswer finish_match(Operation operation, const std::string& name, const Stopwatch& stopwatch,
                           double load);
  Instance& adopt(std::string name, Placement placement, const std::string& policy);
  void check_new_name(const std::string& name) const;

  Engine engine_;
  std::string match_format_;
  std::unique_ptr<ResultWriter> writer_;
  JobspecCache jobspecs_{engine_};
  JobHistory history_;
  Statistics statistics_;
  std::string_view text_;
  std::string written_;
  std::shared_ptr<const Query> last_query_;

  std::string name_;
  Instance* parent_ = nullptr;
  JobId job_ = 0;
  std::vector<std::unique_ptr<Instance>> children_;
};

}  // namespace rq
