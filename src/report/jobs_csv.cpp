// Writes a line for each job of a run, in Batsim's columns.

#include "report/jobs_csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <cmath>

namespace rq {
namespace {

using State = JobOutcome::State;

constexpr std::string_view kHeader =
    "job_id,workload_name,profile,submission_time,requested_number_of_resources,requested_time,"
    "success,final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time,"
    "stretch,allocated_resources,consumed_energy,metadata\n";
/// Success and final state, in the order of the enumeration.
constexpr std::string_view kStates[] = {"1,COMPLETED_SUCCESSFULLY,",
                                        "0,COMPLETED_WALLTIME_REACHED,", "0,COMPLETED_KILLED,",
                                        "0,REJECTED,"};
constexpr std::size_t kPieceBytes = 1 << 16;

void append_text(std::string& out, std::string_view text, char end = ',') {
  constexpr std::string_view kFormulaStarts = "=+-@\t\r\n";
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first < text.size() && kFormulaStarts.find(text[first]) != std::string::npos;
  std::string cell = is_formula ? "'" : "";
  cell += text;
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) {
    out += cell;
  } else {
    std::string quoted(2 * cell.size() + 2, '\0');
    out.append(quoted, 0, csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  }
  out += end;
}

void append_decimal(std::string& out, double number) {
  if (number == std::floor(number) && number < 1e18) {
    append_number(out, static_cast<std::int64_t>(number));
    out += ".000000,";
  } else {
    fmt::format_to(std::back_inserter(out), "{:.6f},", number);
  }
}

void append_lanes(std::string& out, const Idset& lanes) {
  for (const Idset::Range& range : lanes.ranges()) {
    if (&range != lanes.ranges().data()) out += ' ';
    append_number(out, range.first);
    if (range.last > range.first) append_number(out += '-', range.last);
  }
}

std::string metadata(const ScenarioRun& run, const ScenarioRun::Job& job, double submit) {
  if (job.worker >= 0) {
    return fmt::format("slowdown={:.6f} running_slowdown={:.6f} node={}",
                       job.slowdown_since(submit), job.slowdown_since(job.start),
                       run.workers[job.worker]);
  }
  return job.preemptions > 0 ? fmt::format("preemptions={}", job.preemptions) : "";
}

}  // namespace

void write_jobs_csv(const Trace& trace, const ScenarioRun& run,
                    const std::function<void(std::string_view)>& write) {
  std::string workload;
  append_text(workload, trace.file_name());
  std::string out(kHeader);
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (job.state == State::kUnfinished) continue;
    const auto submit = static_cast<double>(trace.jobs[index].submit);
    append_text(out, trace.name(index));
    append_text(out += workload, run.queues[job.queue]);
    append_decimal(out, submit);
    append_number(out, job.lanes.empty() ? trace.demand(index).cores() : job.lanes.size());
    append_decimal(out += ',', static_cast<double>(trace.jobs[index].estimate));
    out += kStates[static_cast<int>(job.state)];
    if (job.start < 0 || job.end < 0) {
      out += ",,,,,,";
    } else {
      const double execution = job.end - job.start;
      for (const double time :
           {job.start, execution, job.end, job.start - submit, job.end - submit}) {
        append_decimal(out, time);
      }
      if (execution > 0) {
        append_decimal(out, (job.end - submit) / execution);
      } else {
        out += ',';
      }
    }
    append_lanes(out, job.lanes);
    append_text(out += ",-1,", metadata(run, job, submit), '\n');
    if (out.size() >= kPieceBytes) {
      write(out);
      out.clear();
    }
  }
  write(out);
}

}  // namespace rq
