// What the queues did, and what they will do.

#include "report/slurm_answers.hpp"
#include "report/text_table.hpp"
#include "sched/gang.hpp"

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
    note = "has " + counts_text(job);
  }
  if (job.award && !job.award->flavors.empty() && !job.has_ended()) {
    note += (note.empty()       ? "runs"
             : job.is_pending() ? "; it has its quota"
                                : "") +
            terms_text(job.award->flavors, false);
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

std::vector<std::string> row_of(const QueueList& list, const QueuedJob& job) {
  const Prospects& prospects = list.prospects;
  std::string start = time_text(start_of(job));
  if (job.is_pending() && prospects.at(&job).start) {
    start = "~" + time_text(prospects.at(&job).start);
  }
  return {std::to_string(job.id),       list.config->queues[job.queue].name,
          std::to_string(job.priority), std::string(state_name(job)),
          std::to_string(job.submit),   start,
          time_text(end_of(job)),       list.table->at(job.id).source,
          note_on(job, prospects)};
}

void write_prospect(JsonWriter& json, const QueuedJob& job, const Prospects& prospects) {
  const Prospect& prospect = prospects.at(&job);
  json.member("expected_start", prospect.start);
  json.member("reserved_start", job.is_reserved ? std::optional(job.window.start) : std::nullopt);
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

void print(Output& out, const QueueList& list) {
  if (list.slurm) return print(out, *list.slurm);
  TextTable table{
      {{"ID", "QUEUE", "PRIORITY", "STATE", "SUBMIT", "START", "END", "JOBSPEC", "NOTE"}}};
  table.labels = table.rows.front().size();
  for (const QueuedJob* const job : list.jobs) table.rows.push_back(row_of(list, *job));
  out.print("INFO: t={}\n{}", list.now, in_columns(std::move(table)));
}

void write_members(JsonWriter& json, const QueueList& list) {
  if (list.slurm) return write_members(json, *list.slurm);
  const Prospects& prospects = list.prospects;
  json.member("now", list.now).key("jobs").begin_array();
  for (const QueuedJob* const job : list.jobs) {
    json.begin_object().member("id", job->id).member("jobspec", list.table->at(job->id).source);
    json.member("queue", list.config->queues[job->queue].name).member("priority", job->priority);
    json.member("state", state_name(*job)).member("preemptions", job->preemptions);
    json.member("submit", job->submit).member("name", list.table->at(job->id).name);
    json.member("start", start_of(*job));
    json.member("end", end_of(*job));
    json.member("flavors", job->award ? job->award->flavors : std::vector<std::string>());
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
  json.end_array();
}

void print(Output& out, const Event& event) {
  out.print("INFO: t={}: job {} {}\n", event.time, event.job, printable(event.text));
}

void print(Output& out, const QueueResult& result) {
  if (!result.growing_to) return;
  print(out,
        Event{result.now, result.id, "", fmt::format("waits to grow to {}", *result.growing_to)});
}

void write_members(JsonWriter& json, const QueueResult& result) {
  json.member("now", result.now).member("id", result.id).member("state", result.state);
  if (result.growing_to) json.member("growing_to", *result.growing_to);
}

void print(Output& out, const ClockResult& result) {
  out.print("INFO: t={}: {} running, {} waiting\n", result.now, result.running, result.waiting);
}

void write_members(JsonWriter& json, const ClockResult& result) {
  json.member("now", result.now)
      .member("running", result.running)
      .member("waiting", result.waiting);
}

}  // namespace rq
