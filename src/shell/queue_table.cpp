#include "shell/queue_table.hpp"

#include <fmt/core.h>

#include "io/json_writer.hpp"
#include "report/text_table.hpp"
#include "sched/gang.hpp"
#include "sim/forecast.hpp"

namespace rq {
namespace {

std::optional<Time> start_of(const QueuedJob& job) {
  if (job.is_pending() || job.window.start < 0) return std::nullopt;
  return job.window.start;
}

/// Empty too for a job that runs for ever.
std::optional<Time> end_of(const QueuedJob& job) {
  if (job.is_pending() || job.end >= kHorizon) return std::nullopt;
  return job.end;
}

std::string time_text(std::optional<Time> time) { return time ? std::to_string(*time) : "-"; }

std::string note_on(const QueuedJob& job, const Prospects& prospects) {
  std::string note;
  if (job.is_pending()) {
    note = prospects.at(&job).reason;
    if (job.is_reserved) note += fmt::format("; reserved from {}", job.window.start);
  } else if (job.state == JobState::kRunning && (job.growth != nullptr || !job.counts.empty())) {
    note = "has " + size_text(job);
  }
  if (job.growth != nullptr) {
    const Prospect& prospect = prospects.at(job.growth);
    note += fmt::format("; waits{} to grow: {}",
                        prospect.start ? fmt::format(" until ~{}", *prospect.start) : "",
                        prospect.reason);
  }
  if (job.preemptions > 0) {
    note += fmt::format("{}(evictions: {})", note.empty() ? "" : " ", job.preemptions);
  }
  return note;
}

std::vector<std::string> row_of(QueueDesk& desk, const QueuedJob& job, const Prospects& prospects) {
  std::string start = time_text(start_of(job));
  if (job.is_pending() && prospects.at(&job).start) {
    start = "~" + time_text(prospects.at(&job).start);
  }
  return {std::to_string(job.id),       desk.config().queues[job.queue].name,
          std::to_string(job.priority), std::string(state_name(job)),
          std::to_string(job.submit),   start,
          time_text(end_of(job)),       desk.source_of(job.id),
          note_on(job, prospects)};
}

void write_time(JsonWriter& json, std::string_view name, std::optional<Time> time) {
  json.key(name);
  time ? json.value(*time) : json.null();
}

void write_prospect(JsonWriter& json, const QueuedJob& job, const Prospects& prospects) {
  const Prospect& prospect = prospects.at(&job);
  write_time(json, "expected_start", prospect.start);
  write_time(json, "reserved_start",
             job.is_reserved ? std::optional(job.window.start) : std::nullopt);
  json.member("reason", prospect.reason);
}

void write_size(JsonWriter& json, const Request& request, const std::vector<Amount>& counts) {
  json.key("size").begin_array();
  for (const auto& [entry, index] : sized_entries(request)) {
    json.begin_object().member("type", entry->type).member("label", entry->label);
    json.member("count", counts[index]).end_object();
  }
  json.end_array();
}

}  // namespace

std::string queue_table(QueueDesk& desk, std::span<const QueuedJob* const> jobs) {
  const Prospects prospects = forecast(desk.scheduler(), jobs);
  TextTable table{
      {{"ID", "QUEUE", "PRIORITY", "STATE", "SUBMIT", "START", "END", "JOBSPEC", "NOTE"}}};
  table.labels = table.rows.front().size();
  for (const QueuedJob* const job : jobs) table.rows.push_back(row_of(desk, *job, prospects));
  return fmt::format("INFO: t={}\n{}", desk.scheduler().now(), in_columns(std::move(table)));
}

std::string queue_json(QueueDesk& desk, std::span<const QueuedJob* const> jobs) {
  const Prospects prospects = forecast(desk.scheduler(), jobs);
  std::string text;
  JsonWriter json(text);
  json.begin_object().member("now", desk.scheduler().now()).key("jobs").begin_array();
  for (const QueuedJob* const job : jobs) {
    json.begin_object().member("id", job->id).member("jobspec", desk.source_of(job->id));
    json.member("queue", desk.config().queues[job->queue].name).member("priority", job->priority);
    json.member("state", state_name(*job)).member("preemptions", job->preemptions);
    json.member("submit", job->submit);
    write_time(json, "start", start_of(*job));
    write_time(json, "end", end_of(*job));
    if (job->is_pending()) write_prospect(json, *job, prospects);
    if (start_of(*job)) write_size(json, *job->need->request, counts_of(*job));
    if (job->growth != nullptr) {
      json.key("growth").begin_object();
      write_size(json, *job->need->request, job->growth->counts);
      write_prospect(json, *job->growth, prospects);
      json.end_object();
    }
    json.end_object();
  }
  json.end_array().end_object();
  return text + '\n';
}

}  // namespace rq
