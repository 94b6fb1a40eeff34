// The one table of jobs, whether they were matched, submitted or found running. It keeps all that
// are alive or were submitted, and the last of the others.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "ledger/ledger.hpp"

namespace rq {

struct Job {
  /// Of its booking, or else the time when it began to wait.
  Time start;
  /// The file that it came from, or what it is.
  std::string source;
  /// What its owner calls it, or "".
  std::string name = {};
  double match_seconds = 0;
  /// Such as "WAITING" or "CANCELED". Empty while it is booked.
  std::string state = {};
  bool is_submitted = false;
  bool has_ended = false;
};

class NoSuchJob : public Error {
 public:
  using Error::Error;
};

class JobTable {
 public:
  static constexpr std::size_t kMaxEnded = 10'000;

  void add(JobId id, Job job);
  void end(JobId id, std::string_view how);

  /// Throws NoSuchJob.
  const Job& at(JobId id) const;
  Job& at(JobId id) { return const_cast<Job&>(std::as_const(*this).at(id)); }
  /// From an id, a name, or what follows the name's last '/'. A job that is alive comes before
  /// those that have ended. Throws unless that leaves one.
  JobId id_of(std::string_view text) const;
  const std::map<JobId, Job>& all() const { return jobs_; }
  /// The highest id of a job that was submitted, or -1.
  JobId last_submitted() const { return last_submitted_; }
  std::size_t forgotten() const { return forgotten_; }
  /// In the order in which they will be forgotten.
  const std::deque<JobId>& ended() const { return ended_; }
  void resume_forgetting(std::deque<JobId> ended, std::size_t forgotten) {
    ended_ = std::move(ended);
    forgotten_ = forgotten;
  }

 private:
  std::map<JobId, Job> jobs_;
  std::deque<JobId> ended_;
  std::size_t forgotten_ = 0;
  JobId last_submitted_ = -1;
  /// By the last part of the name. It is made when it is first needed, and may have stale ids.
  mutable std::unordered_multimap<std::string, JobId> index_;
};

}  // namespace rq
