// Writes a line for each job of a run, in Batsim's columns and then our own.

#include "report/jobs_csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <cmath>

#include "sim/summary.hpp"

namespace rq {
namespace {

using State = JobOutcome::State;

constexpr std::string_view kHeader =
    "job_id,workload_name,profile,submission_time,requested_number_of_resources,requested_time,"
    "success,final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time,"
    "stretch,allocated_resources,consumed_energy,metadata,user,account,cores,nodes,gpus,"
    "recorded_start";
/// Success and final state, in the order of the enumeration.
constexpr std::string_view kStates[] = {"1,COMPLETED_SUCCESSFULLY,",
                                        "0,COMPLETED_WALLTIME_REACHED,", "0,COMPLETED_KILLED,",
                                        "0,REJECTED,"};
constexpr std::size_t kPieceBytes = 1 << 16;

void append_text(std::string& out, std::string_view text) {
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
  out += ',';
}

void append_decimal(std::string& out, double number) {
  if (number == std::floor(number) && number < 1e18) {
    append_number(out, static_cast<std::int64_t>(number));
    out += ".000000,";
  } else {
    // Several times quicker than fmt, with the same digits.
    char digits[std::numeric_limits<double>::max_exponent10 + 10];
    const auto [end, _] =
        std::to_chars(digits, std::end(digits), number, std::chars_format::fixed, 6);
    out.append(digits, end) += ',';
  }
}

void append_lanes(std::string& out, const Idset& lanes) {
  for (const Idset::Range& range : lanes.ranges()) {
    if (&range != lanes.ranges().data()) out += ' ';
    append_number(out, range.first);
    if (range.last > range.first) append_number(out += '-', range.last);
  }
}

void append_thousandths(std::string& out, Amount amount) {
  if (amount % kMilli == 0) {
    append_number(out, amount / kMilli);
    out += ',';
  } else {
    fmt::format_to(std::back_inserter(out), "{},", static_cast<double>(amount) / kMilli);
  }
}

void append_own_columns(std::string& out, const Trace& trace, std::size_t index) {
  const TraceJob& job = trace.jobs[index];
  const JobDemand& demand = trace.demand(index);
  append_text(out, trace.users[job.user]);
  append_text(out, trace.accounts[job.account]);
  append_thousandths(out, demand.millicores);
  if (demand.nodes > 0) append_number(out, demand.nodes);
  append_thousandths(out += ',', demand.milligpus);
  if (job.recorded_start < 0) {
    out += ',';
  } else {
    append_decimal(out, static_cast<double>(job.recorded_start));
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

void write_jobs_csv(const Trace& trace, const ScenarioRun& run, bool with_causes,
                    const std::function<void(std::string_view)>& write) {
  std::string workload;
  append_text(workload, trace.file_name());
  std::string out(kHeader);
  if (with_causes) {
    for (const CauseTotal& cause : causes_in(run)) {
      append_text(out += ',', "wait_" + cause.key);
      out.pop_back();
    }
  }
  out += '\n';
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (job.state == State::kUnfinished || !job.is_counted) continue;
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
    append_text(out += ",-1,", metadata(run, job, submit));
    append_own_columns(out, trace, index);
    if (with_causes) {
      for (const double seconds : run.causes.of(index)) append_decimal(out, seconds);
    }
    out.back() = '\n';
    if (out.size() >= kPieceBytes) {
      write(out);
      out.clear();
    }
  }
  write(out);
}

}  // namespace rq
