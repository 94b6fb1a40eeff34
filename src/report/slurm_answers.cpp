#include "report/slurm_answers.hpp"

#include <fmt/format.h>

#include <array>

#include "base/spelling.hpp"
#include "report/text_table.hpp"
#include "slurm/values.hpp"

namespace rq {
namespace {

using Fits = Explanation::Verdict;

std::string start_text(Time start, Time now) {
  if (start <= now) return "now";
  return fmt::format("at {}, in {}", slurm::date_text(start), slurm::limit_text(start - now));
}

std::string outcome_text(const slurm::Advice& advice) {
  if (advice.start) return "Slurm would start it " + start_text(*advice.start, advice.now);
  if (advice.likely == Fits::kNever) return "Slurm would refuse it";
  return advice.likely == Fits::kBlocked
             ? "Slurm would take it, but not start it as things are"
             : "Slurm would take it, and start it too far ahead to work out";
}

std::string placement_text(const slurm::Placed& placed) {
  std::vector<std::string> parts = {counted(placed.cpus, "CPU")};
  if (placed.memory_mib > 0) parts.push_back(slurm::mib_text(placed.memory_mib) + " of memory");
  if (placed.gpus > 0) parts.push_back(counted(placed.gpus, "gpu"));
  return fmt::format("in {} on {}: {}, with a time limit of {}", placed.partition,
                     slurm::hosts_text(placed.nodes), in_a_row(parts),
                     slurm::limit_text(placed.limit));
}

/// In the order of sprio.
std::array<std::pair<std::string_view, double>, 7> parts_of(const slurm::Factors& factors) {
  return {{{"age", factors.age},
           {"association", factors.association},
           {"fair_share", factors.fair_share},
           {"job_size", factors.job_size},
           {"partition", factors.partition},
           {"qos", factors.qos},
           {"tres", factors.tres}}};
}

void write_outlook(JsonWriter& json, const slurm::Outlook& outlook) {
  if (outlook.start) json.member("start_time", slurm::date_text(*outlook.start));
  if (!outlook.reason.slurm.empty()) json.member("slurm_reason", outlook.reason.slurm);
  if (!outlook.placement) return;
  const slurm::Placed& placed = *outlook.placement;
  json.key("placement")
      .begin_object()
      .member("partition", placed.partition)
      .member("cpus", placed.cpus);
  json.member("nodes", placed.nodes)
      .member("memory_mib", placed.memory_mib)
      .member("gpus", placed.gpus);
  json.member("time_limit",
              placed.limit < slurm::kForever ? std::optional(placed.limit) : std::nullopt)
      .end_object();
}

std::vector<std::string> priority_row(const slurm::QueueRow& row) {
  std::vector<std::string> cells = {
      row.label, row.partition,
      row.user,  row.account,
      row.qos,   row.outlook.reason.slurm.substr(0, row.outlook.reason.slurm.find(','))};
  const slurm::Factors factors = row.factors.value_or(slurm::Factors());
  cells.push_back(std::to_string(factors.total));
  for (const auto& part : parts_of(factors)) cells.push_back(fmt::format("{:.0f}", part.second));
  cells.push_back(std::to_string(factors.nice));
  return cells;
}

void print_slurm_queue(Output& out, const slurm::QueueView& view) {
  TextTable started{{{"ID", "PARTITION", "USER", "NAME", "STATE", "START", "END", "NODES"}}};
  started.labels = started.rows.front().size();
  TextTable waiting{{{"ID", "PARTITION", "USER", "ACCOUNT", "QOS", "REASON", "PRIORITY", "AGE",
                      "ASSOC", "FAIRSHARE", "JOBSIZE", "PARTITION", "QOS", "TRES", "NICE"}}};
  waiting.labels = 6;
  for (const slurm::QueueRow& row : view.rows) {
    const slurm::Outlook& outlook = row.outlook;
    if (row.state == "WAITING") {
      waiting.rows.push_back(priority_row(row));
    } else {
      started.rows.push_back(
          {row.label, row.partition, row.user, row.name, std::string(row.state),
           outlook.start ? slurm::date_text(*outlook.start) : "-",
           row.end ? slurm::date_text(*row.end) : "-",
           outlook.placement ? slurm::hosts_text(outlook.placement->nodes) : "-"});
    }
  }
  if (started.rows.size() > 1) out.write(in_columns(std::move(started)));
  if (waiting.rows.size() > 1) out.write(in_columns(std::move(waiting)));
}

void print_slurm_forecast(Output& out, const slurm::QueueView& view) {
  TextTable table{{{"ID", "PARTITION", "USER", "NAME", "START", "NODES", "REASON"}}};
  table.labels = table.rows.front().size();
  Warnings doubts;
  for (const slurm::QueueRow& row : view.rows) {
    const slurm::Outlook& outlook = row.outlook;
    const std::string start = outlook.start                      ? slurm::date_text(*outlook.start)
                              : outlook.likely == Fits::kBlocked ? "never"
                                                                 : "too far ahead";
    table.rows.push_back(
        {row.label, outlook.placement ? outlook.placement->partition : row.partition, row.user,
         row.name, outlook.doubts.empty() ? start : "unknown (" + start + ")",
         outlook.placement ? slurm::hosts_text(outlook.placement->nodes) : "-",
         outlook.reason.slurm});
    for (const std::string& doubt : outlook.doubts) {
      if (std::ranges::count(doubts, doubt) == 0) doubts.push_back(doubt);
    }
  }
  out.write(in_columns(std::move(table)));
  for (const std::string& doubt : doubts) out.print("unknown: {}\n", on_one_line(doubt));
}

}  // namespace

std::string text_of(const slurm::Advice& advice, const std::string& script) {
  std::string text =
      fmt::format("{}: {}\n", script, advice.doubts.empty() ? outcome_text(advice) : "unknown");
  const auto add_line = [&](const std::string& line) { text += "  " + on_one_line(line) + "\n"; };
  for (const std::string& doubt : advice.doubts) add_line(doubt);
  if (!advice.doubts.empty()) add_line("if that makes no difference, " + outcome_text(advice));
  if (!advice.reason.slurm.empty()) {
    add_line(advice.reason.text);
    add_line("Slurm says: " + advice.reason.slurm);
  }
  if (advice.placement) add_line(placement_text(*advice.placement));
  if (!advice.preempts.empty()) {
    add_line(fmt::format("it preempts job{} {}", advice.preempts.size() == 1 ? "" : "s",
                         fmt::join(advice.preempts, ", ")));
  }
  for (const slurm::Suggestion& suggestion : advice.suggestions) {
    add_line(fmt::format("with {} it would start {}", suggestion.change,
                         start_text(suggestion.start, advice.now)));
  }
  return text;
}

void write_members(JsonWriter& json, const slurm::Advice& advice) {
  write_outlook(json, advice);
  json.member("preempts", advice.preempts).key("suggestions").begin_array();
  for (const slurm::Suggestion& suggestion : advice.suggestions) {
    json.begin_object()
        .member("change", suggestion.change)
        .member("start", suggestion.start - advice.origin);
    json.member("start_time", slurm::date_text(suggestion.start)).end_object();
  }
  json.end_array();
}

void print(Output& out, const slurm::QueueView& view) {
  out.print("INFO: t={}, {}\n", view.now - view.origin, slurm::date_text(view.now));
  (view.is_forecast ? print_slurm_forecast : print_slurm_queue)(out, view);
}

void write_members(JsonWriter& json, const slurm::QueueView& view) {
  const auto on_clock = [&](std::optional<Time> date) {
    return date ? std::optional(*date - view.origin) : std::nullopt;
  };
  json.member("now", view.now - view.origin)
      .member("now_time", slurm::date_text(view.now))
      .key("jobs")
      .begin_array();
  for (const slurm::QueueRow& row : view.rows) {
    const slurm::Outlook& outlook = row.outlook;
    const bool waits = row.state == "WAITING";
    json.begin_object().member("id", row.id).member("label", row.label).member("name", row.name);
    json.member("user", row.user).member("account", row.account).member("qos", row.qos);
    json.member("queue", row.partition)
        .member("state", row.state)
        .member("submit", row.submit - view.origin);
    json.member("start", waits ? std::nullopt : on_clock(outlook.start))
        .member("end", on_clock(row.end));
    if (row.factors) {
      json.member("priority", row.factors->total).key("factors").begin_object();
      for (const auto& [name, points] : parts_of(*row.factors)) json.member(name, points);
      json.member("nice", row.factors->nice).end_object();
    }
    if (waits) json.member("reason", outlook.reason.text);
    if (waits && view.is_forecast) {
      json.member("fits", verdict_name(outlook.verdict()))
          .member("expected_start", on_clock(outlook.start));
      if (!outlook.doubts.empty()) json.member("unknown", outlook.doubts);
    }
    if (!waits || view.is_forecast) {
      write_outlook(json, outlook);
    } else {
      json.member("slurm_reason", outlook.reason.slurm);
    }
    json.end_object();
  }
  json.end_array();
}

}  // namespace rq
