// Forgets old jobs, and finds jobs by name.
#include "site/job_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/idset.hpp"

namespace rq {
namespace {

std::string short_name(std::string_view name) {
  return std::string(name.substr(name.rfind('/') + 1));
}

}  // namespace

void JobTable::add(JobId id, Job job) {
  if (!index_.empty() && !job.name.empty()) index_.emplace(short_name(job.name), id);
  if (job.is_submitted) last_submitted_ = std::max(last_submitted_, id);
  jobs_.insert_or_assign(jobs_.end(), id, std::move(job));
}

void JobTable::end(JobId id, std::string_view how) {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) return;
  job->second.state = how;
  job->second.has_ended = true;
  if (job->second.is_submitted) return;
  ended_.push_back(id);
  if (ended_.size() <= kMaxEnded) return;
  // Its id may have been given to another job since.
  const auto oldest = jobs_.find(ended_.front());
  if (oldest != jobs_.end() && oldest->second.has_ended && !oldest->second.is_submitted) {
    jobs_.erase(oldest);
    if (++forgotten_ % kMaxEnded == 0) index_.clear();
  }
  ended_.pop_front();
}

const Job& JobTable::at(JobId id) const {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) throw NoSuchJob(fmt::format("nonexistent job {}", id));
  return job->second;
}

JobId JobTable::id_of(std::string_view text) const {
  if (const auto id = parse_integer(text); id && *id >= 0) return *id;
  if (index_.empty()) {
    for (const auto& [id, job] : jobs_) {
      if (!job.name.empty()) index_.emplace(short_name(job.name), id);
    }
  }
  std::map<std::pair<bool, bool>, Idset> by_rank;
  for (auto [entry, end] = index_.equal_range(short_name(text)); entry != end; ++entry) {
    const auto job = jobs_.find(entry->second);
    if (job == jobs_.end()) continue;
    const bool is_exact = job->second.name == text;
    if (!is_exact && short_name(job->second.name) != text) continue;
    by_rank[{job->second.has_ended, !is_exact}].insert(job->first);
  }
  if (by_rank.empty()) throw NoSuchJob("no job has the id or name " + quote_briefly(text));
  const Idset& ids = by_rank.begin()->second;
  if (ids.size() == 1) return *parse_integer(ids.text());
  throw Error(
      fmt::format("the jobs {} are all named {}; give an id", ids.text(), quote_briefly(text)));
}

}  // namespace rq
