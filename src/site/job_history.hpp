#pragma once

#include <deque>
#include <map>
#include <string>

#include "ledger/timetable.hpp"

namespace rq {

/// What `list` and `info` say of a job beyond its booking.
struct JobRecord {
  Time start;
  /// The file that it came from.
  std::string source;
  double match_seconds;
  /// Empty while it is booked; then "CANCELED" or "COMPLETED".
  std::string_view end = {};
};

/// The records of all booked jobs, and of the last to have ended.
class JobHistory {
 public:
  static constexpr std::size_t kMaxEnded = 10'000;

  void add(JobId id, JobRecord record) {
    records_.insert_or_assign(records_.end(), id, std::move(record));
  }

  /// `how` must be a literal.
  void end(JobId id, std::string_view how) {
    const auto record = records_.find(id);
    if (record == records_.end()) return;
    record->second.end = how;
    ended_.push_back(id);
    if (ended_.size() <= kMaxEnded) return;
    const auto oldest = records_.find(ended_.front());
    if (oldest != records_.end() && !oldest->second.end.empty()) {
      records_.erase(oldest);
      ++forgotten_;
    }
    ended_.pop_front();
  }

  const std::map<JobId, JobRecord>& records() const { return records_; }
  std::size_t forgotten() const { return forgotten_; }

 private:
  std::map<JobId, JobRecord> records_;
  std::deque<JobId> ended_;
  std::size_t forgotten_ = 0;
};

}  // namespace rq
