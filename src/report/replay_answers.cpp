// The figures of a replay or a comparison.

#include "report/answers.hpp"
#include "report/fleet_tables.hpp"
#include "report/summary_json.hpp"
#include "report/summary_tables.hpp"
#include "report/text_table.hpp"
#include "report/wait_tables.hpp"
#include "sim/trace_edits.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxOverrunsPrinted = 5;

void print_line(Output& out, std::string text) { out.print("{}\n", on_one_line(std::move(text))); }

void print_table(Output& out, TextTable table) {
  if (!table.rows.empty()) out.print("\n{}", in_columns(std::move(table)));
}

void write_remarks(JsonWriter& json, std::string_view key, std::span<const Remark> remarks) {
  json.key(key).begin_object();
  for (const Remark& remark : remarks) json.member(remark.text, remark.jobs);
  json.end_object();
}

void write_window(JsonWriter& json, const Trace& trace) {
  if (!trace.window) return;
  const auto [from, to] = *trace.window;
  const WindowStart start = start_of_window(trace);
  json.key("window").begin_object().member("from", from);
  json.member("to", to < kHorizon ? std::optional(to) : std::nullopt);
  json.member("running", start.running).member("waiting", start.waiting);
  json.member("replayed", start.replayed).end_object();
}

void write_spreads(JsonWriter& json, const Compared& scenario) {
  json.key("overall").begin_object();
  for (const Figure& figure : scenario.runs.front().overall.figures) {
    const Spread spread = spread_of(scenario, figure.key);
    json.key(figure.key).begin_object().member("mean", spread.mean);
    json.member("deviation", spread.deviation).member("min", spread.least);
    json.member("max", spread.most).end_object();
  }
  json.end_object();
}

}  // namespace

void write_agreement(JsonWriter& json, const std::optional<Agreement>& agreement) {
  if (!agreement) return;
  json.key("agreement").begin_object().member("jobs", agreement->jobs);
  for (const auto& [key, pair] :
       {std::pair("mean_wait", agreement->mean_wait), std::pair("p95_wait", agreement->p95_wait)}) {
    json.key(key)
        .begin_object()
        .member("replayed", pair.replayed)
        .member("recorded", pair.recorded);
    json.member("error", pair.error()).end_object();
  }
  json.member("median_difference", agreement->median_difference);
  json.member("share_close", agreement->share_close).member("correlation", agreement->correlation);
  json.member("far_off", agreement->is_far_off()).end_object();
}

void write_trace(JsonWriter& json, const Trace& trace) {
  json.key("trace").begin_object().member("file", trace.source).member("format", trace.format);
  json.member("jobs", trace.counted_jobs()).key("left_out").begin_object();
  for (const Trace::LeftOut& rows : trace.left_out) json.member(rows.reason, rows.rows);
  json.end_object();
  write_remarks(json, "counted", trace.counted);
  write_remarks(json, "ignored", trace.ignored);
  json.member("epoch", trace.epoch).member("load", trace.load);
  write_window(json, trace);
  json.end_object();
}

void print(Output& out, const Replayed& result) {
  const Trace& trace = result.trace;
  const ScenarioRun& run = result.run;
  for (const std::string& note : trace_notes(trace)) print_line(out, note);
  for (const std::string& note : ignored_notes(run.ignored)) print_line(out, note);
  print_line(out, "Machine: " + result.scenario.description());
  for (const ScenarioRun::Refusal& refusal : run.refusals) print_line(out, refusal.text(trace));
  if (result.recorded) print_line(out, recorded_note(trace, *result.recorded));
  print_table(out, figures_table(result.summary, result.recorded));
  if (result.agreement) out.print("\nAgainst the record: {}\n", agreement_note(*result.agreement));
  for (std::size_t i = 0; i < result.summary.breakdowns.size(); ++i) {
    print_table(out, breakdown_table(result.summary.breakdowns[i],
                                     result.recorded ? &result.recorded->breakdowns[i] : nullptr));
  }
  print_table(out, causes_table(result.summary.overall));
  if (run.fleet) {
    print_table(out, node_groups_table(result));
    for (const std::string& note : kept_notes(result)) print_line(out, note);
    print_table(out, over_time_table(result));
  }
  if (run.overruns.empty()) return;
  out.print("\n{} memory overruns:",
            run.overruns.size() > kMaxOverrunsPrinted ? "The first" : "The");
  print_table(out, overruns_table(trace, run, kMaxOverrunsPrinted));
}

void write_members(JsonWriter& json, const Replayed& result) {
  const Trace& trace = result.trace;
  const ScenarioRun& run = result.run;
  write_trace(json, trace);
  json.member("machine", result.scenario.description()).member("interrupted", run.was_interrupted);
  write_json_members(json, result.summary);
  json.key("refusals").begin_array();
  for (const ScenarioRun::Refusal& refusal : run.refusals) {
    json.begin_object().member("reason", refusal.reason).member("jobs", refusal.jobs);
    json.member("first", trace.name(refusal.first_job)).end_object();
  }
  json.end_array().key("overruns").begin_array();
  for (const ScenarioRun::Overrun& overrun : run.overruns) {
    json.begin_object().member("node", run.workers[overrun.worker]).member("start", overrun.start);
    json.member("end", overrun.end).member("peak_mib", overrun.peak_mib);
    json.member("node_mib", overrun.node_mib).member("job", trace.name(overrun.job)).end_object();
  }
  json.end_array();
  write_remarks(json, "ignored", run.ignored);
  write_json_breakdowns(json, result.summary);
  if (run.fleet) write_fleet(json, result);
  if (!result.recorded) return;
  write_json_members(json.key("recorded").begin_object(), *result.recorded);
  write_json_breakdowns(json, *result.recorded);
  write_agreement(json.end_object(), result.agreement);
}

void print(Output& out, const Comparison& result) {
  const std::span<const Compared> scenarios = result.scenarios;
  if (scenarios.empty()) return;
  for (const std::string& note : trace_notes(result.trace)) print_line(out, note);
  for (const Compared& scenario : scenarios) {
    print_line(out, scenario.name + ": " + scenario.description);
  }
  for (const std::string& note : ignored_notes(scenarios)) print_line(out, note);
  if (const std::string note = seeds_note(scenarios); !note.empty()) print_line(out, note);
  print_table(out, figures_table(scenarios));
  const std::vector<std::string> agreements = agreement_notes(scenarios);
  if (!agreements.empty()) out.write("\n");
  for (const std::string& note : agreements) print_line(out, note);
  print_table(out, queues_table(scenarios));
  for (std::size_t i = 0; i < scenarios.front().runs.front().breakdowns.size(); ++i) {
    print_table(out, breakdown_table(scenarios, i));
  }
  print_table(out, causes_table(scenarios));
}

void write_members(JsonWriter& json, const Comparison& result) {
  write_trace(json, result.trace);
  json.key("scenarios").begin_array();
  for (const Compared& scenario : result.scenarios) {
    json.begin_object().member("name", scenario.name).member("machine", scenario.description);
    write_spreads(json, scenario);
    json.key("runs").begin_array();
    for (std::size_t run = 0; run < scenario.runs.size(); ++run) {
      write_json_members(json.begin_object().member("seed", result.first_seed + run),
                         scenario.runs[run]);
      write_json_breakdowns(json, scenario.runs[run]);
      json.end_object();
    }
    write_remarks(json.end_array(), "ignored", scenario.ignored);
    write_agreement(json, scenario.agreement);
    json.end_object();
  }
  json.end_array();
}

}  // namespace rq
