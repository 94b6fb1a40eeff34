#include "report/plan_answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"
#include "report/chart.hpp"
#include "report/report_page.hpp"
#include "report/summary_json.hpp"
#include "report/text_table.hpp"
#include "report/wait_tables.hpp"

namespace rq {
namespace {

std::string price_text(double price) { return fmt::format("{:.12g}", price); }

/// "9", "0.35 an hour"
std::string cost_text(const Planned& plan, double price) {
  return price_text(price) + (plan.pricing == Pricing::kHourly ? " an hour" : "");
}

/// "12 more nodes of m001, for 108"
std::string purchase_text(const Planned& plan, const Candidate& one) {
  std::string name = plan.name_of(one.counts);
  if (!plan.has_prices() || one.price == 0) return name;
  return fmt::format("{}, {} {}", name, one.price < 0 ? "worth" : "for",
                     cost_text(plan, std::abs(one.price)));
}

std::string figures_text(const Planned& plan, const Candidate& one) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < one.figures.size(); ++i) {
    const Target& target = plan.targets[i];
    parts.push_back(
        fmt::format("{} is {}", target.label, format_figure(target.unit, one.figures[i])));
  }
  return in_a_row(parts);
}

std::string search_text(const Planned& plan) {
  const Advice& advice = plan.advice;
  const std::string tried = counted(static_cast<Amount>(advice.trials), "machine");
  if (plan.was_interrupted) return fmt::format("The search was interrupted after {}.", tried);
  if (advice.is_exhaustive) {
    return fmt::format("The search tried {}, and left out none {}.", tried,
                       advice.answer ? "that is cheaper" : "that could pass");
  }
  return fmt::format("The search tried {}, but not every {}one; --trials lets it try more.", tried,
                     advice.answer ? "cheaper " : "");
}

std::vector<std::string> failure_lines(const Planned& plan) {
  std::vector<std::string> lines = {plan.advice.is_exhaustive
                                        ? "Answer: no purchase will do"
                                        : "Answer: no purchase was found that will do"};
  lines.insert(lines.end(), plan.obstacles.begin(), plan.obstacles.end());
  return lines;
}

std::vector<std::string> success_lines(const Planned& plan) {
  const Advice& advice = plan.advice;
  std::vector<std::string> lines;
  const Candidate& answer = *advice.answer;
  lines.push_back((answer.doubts.empty() ? "Answer: " : "Answer: unknown, but at least ") +
                  purchase_text(plan, answer));
  lines.insert(lines.end(), answer.doubts.begin(), answer.doubts.end());
  if (plan.trace) lines.push_back(fmt::format("There, {}.", figures_text(plan, answer)));
  if (const Amount more = answer.counts.front() - plan.cores.value_or(0);
      plan.cores > 0 && more != 0) {
    lines.push_back(fmt::format("That is {} {} than the machine has.", std::abs(more),
                                more > 0 ? "more" : "fewer"));
  }
  if (advice.fewer) {
    lines.push_back(fmt::format("Fewer would do: {}{}.", purchase_text(plan, *advice.fewer),
                                plan.trace ? "; there, " + figures_text(plan, *advice.fewer) : ""));
  }
  if (const std::optional<Candidate>& next = advice.next_cheaper) {
    lines.push_back(
        fmt::format("The next cheaper fails: {}; {}.", purchase_text(plan, *next), next->fault));
  }
  return lines;
}

/// The answer comes first.
std::vector<std::string> answer_lines(const Planned& plan) {
  std::vector<std::string> lines = plan.advice.answer ? success_lines(plan) : failure_lines(plan);
  if (plan.advice.trials > 0 || plan.was_interrupted) lines.push_back(search_text(plan));
  if (plan.agreement) {
    lines.push_back("The replay's own error, on the machine as it is: " +
                    agreement_note(*plan.agreement));
  }
  return lines;
}

std::vector<std::string> question_lines(const Planned& plan) {
  std::vector<std::string> lines =
      plan.trace ? trace_notes(*plan.trace) : std::vector<std::string>();
  if (!plan.machine.empty()) lines.push_back("Machine now: " + plan.machine);
  std::vector<std::string> parts;
  for (const Target& target : plan.targets) parts.push_back(target.text);
  if (!plan.trace) parts.emplace_back("every pod fits");
  for (const std::string& level : plan.losses) {
    parts.push_back(fmt::format("also with any one {} lost", level));
  }
  lines.push_back(fmt::format("Target: {}", fmt::join(parts, ", ")));
  if (plan.cores) return lines;
  parts.clear();
  for (const Offering& offer : plan.offers) {
    parts.push_back(fmt::format("up to {} of {}{}", offer.most, offer.name,
                                plan.has_prices() ? " at " + cost_text(plan, offer.price) : ""));
  }
  lines.push_back(fmt::format("On offer: {}", fmt::join(parts, "; ")));
  return lines;
}

/// What bears on how far to trust the answer.
std::vector<std::string> caution_lines(const Planned& plan) {
  constexpr std::size_t kMostNamed = 3;
  const Advice& advice = plan.advice;
  std::vector<std::string> lines;
  if (!advice.setbacks.empty()) {
    std::vector<std::string> names;
    for (const Candidate& one : advice.setbacks) {
      if (names.size() < kMostNamed) names.push_back(plan.name_of(one.counts));
    }
    if (advice.setbacks.size() > kMostNamed) {
      names.push_back(counted(static_cast<Amount>(advice.setbacks.size() - kMostNamed), "other"));
    }
    lines.push_back(
        fmt::format("Not monotonic: it fails again with {}.", fmt::join(names, "; with ")));
  }
  for (const auto& [figure, point] : advice.reversals) {
    const Target& target = plan.targets[figure];
    const auto at = [&, figure = figure](const Candidate& one) {
      return fmt::format("{} with {}", format_figure(target.unit, one.figures[figure]),
                         plan.name_of(one.counts));
    };
    lines.push_back(fmt::format("Not monotonic: {} is {}, but {}.", target.label,
                                at(advice.curve[point - 1]), at(advice.curve[point])));
  }

  return lines;
}

void add_outcome_headings(const Planned& plan, std::vector<std::string>& row) {
  for (const Target& target : plan.targets) row.push_back(target.label);
  row.emplace_back("meets");
}

void add_outcome(const Planned& plan, const Candidate& one, std::vector<std::string>& row) {
  for (std::size_t i = 0; i < plan.targets.size(); ++i) {
    row.push_back(i < one.figures.size() ? format_figure(plan.targets[i].unit, one.figures[i])
                                         : "-");
  }
  const bool lacks_jobs = std::ranges::all_of(one.figures, [](double x) { return std::isnan(x); });
  row.emplace_back(one.passes ? "yes" : lacks_jobs ? "no: not all jobs run" : "no");
}

TextTable curve_table(const Planned& plan) {
  if (plan.advice.curve.empty()) return {};
  TextTable table{{{}}, 0};
  for (const Offering& offer : plan.offers) table.rows[0].push_back(offer.name);
  if (plan.has_prices()) table.rows[0].emplace_back("price");
  add_outcome_headings(plan, table.rows[0]);
  for (const Candidate& one : plan.advice.curve) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Amount count : one.counts) {
      row.push_back(plan.cores || plan.machine.empty() ? std::to_string(count)
                                                       : fmt::format("{:+}", count));
    }
    if (plan.has_prices()) row.push_back(price_text(one.price));
    add_outcome(plan, one, row);
  }
  return table;
}

TextTable loads_table(const Planned& plan) {
  if (plan.advice.loads.empty()) return {};
  TextTable table{{{plan.advice.fewer ? "with fewer, at a load of" : "the answer at a load of"}},
                  0};
  add_outcome_headings(plan, table.rows[0]);
  for (const auto& [load, one] : plan.advice.loads) {
    add_outcome(plan, one, table.rows.emplace_back(1, fmt::format("{:.2f}", load)));
  }
  return table;
}

/// Who waits on the machine that was found, and why, if that was asked.
std::vector<TextTable> detail_tables(const Planned& plan) {
  if (!plan.summary) return {};
  std::vector<TextTable> tables;
  for (const Breakdown& one : plan.summary->breakdowns) {
    tables.push_back(breakdown_table(one, nullptr));
  }
  if (TextTable causes = causes_table(plan.summary->overall); !causes.rows.empty()) {
    tables.push_back(std::move(causes));
  }
  return tables;
}

void write_candidate(JsonWriter& json, const Planned& plan, const Candidate& one,
                     std::optional<double> load = {}) {
  json.begin_object().member("text", plan.name_of(one.counts));
  if (load) json.member("load", *load);
  if (plan.cores) {
    json.member("cores", one.counts.front());
  } else {
    json.key("add").begin_object();
    for (std::size_t i = 0; i < one.counts.size(); ++i) {
      json.member(plan.offers[i].name, one.counts[i]);
    }
    json.end_object();
  }
  json.member("price", one.price);
  json.member("meets",
              one.passes && !one.doubts.empty() ? std::nullopt : std::optional(one.passes));
  json.member("figures", one.figures);
  if (!one.passes) json.member("reason", one.fault);
  if (!one.doubts.empty()) json.member("unknown", one.doubts);
  json.end_object();
}

std::string curve_chart_of(const Planned& plan, std::size_t figure) {
  const Target& target = plan.targets[figure];
  const Advice& advice = plan.advice;
  const double scale = target.unit == Figure::Unit::kFraction ? 100 : 1;
  std::vector<CurvePoint> points;
  for (const Candidate& one : advice.curve) {
    if (figure >= one.figures.size() || std::isnan(one.figures[figure])) continue;
    const bool is_answer =
        advice.answer && one.counts == advice.fewer.value_or(*advice.answer).counts;
    points.push_back({one.price, one.figures[figure] * scale, one.passes, is_answer,
                      purchase_text(plan, one) + ": " + figures_text(plan, one)});
  }
  if (points.empty()) return "";
  return curve_chart(target.label,
                     plan.cores          ? "cores"
                     : plan.has_prices() ? "price"
                                         : "nodes added",
                     points, target.bound * scale);
}

}  // namespace

void print(Output& out, const Planned& plan) {
  std::string_view gap;
  const auto print_part = [&](const std::string& text) {
    if (!text.empty()) out.print("{}{}", std::exchange(gap, "\n"), text);
  };
  const auto print_lines = [&](const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += on_one_line(line) + '\n';
    print_part(text);
  };
  print_lines(answer_lines(plan));
  print_lines(question_lines(plan));
  print_part(in_columns(curve_table(plan)));
  print_part(in_columns(loads_table(plan)));
  print_lines(caution_lines(plan));
  for (TextTable& table : detail_tables(plan)) print_part(in_columns(std::move(table)));
}

void write_members(JsonWriter& json, const Planned& plan) {
  const Advice& advice = plan.advice;
  for (const auto& [key, one] :
       {std::pair("answer", &advice.answer), std::pair("next_cheaper", &advice.next_cheaper),
        std::pair("fewer", &advice.fewer)}) {
    json.key(key);
    if (*one) write_candidate(json, plan, **one);
    if (!*one) json.null();
  }
  json.member("obstacles", plan.obstacles).member("exhaustive", advice.is_exhaustive);
  json.member("trials", advice.trials).member("interrupted", plan.was_interrupted);
  json.member("monotonic", advice.setbacks.empty() && advice.reversals.empty());
  for (const auto& [key, list] :
       {std::pair("curve", &advice.curve), std::pair("larger_that_fail", &advice.setbacks)}) {
    json.key(key).begin_array();
    for (const Candidate& one : *list) write_candidate(json, plan, one);
    json.end_array();
  }
  json.key("loads").begin_array();
  for (const auto& [load, one] : advice.loads) write_candidate(json, plan, one, load);
  json.end_array().key("targets").begin_array();
  for (const Target& target : plan.targets) json.value(target.text);
  json.end_array().member("losses", plan.losses).key("offers").begin_array();
  for (const Offering& offer : plan.offers) {
    json.begin_object().member("name", offer.name).member("price", offer.price);
    json.member("min", offer.least).member("max", offer.most).end_object();
  }
  json.end_array().member("machine", plan.machine);
  if (plan.trace) write_trace(json, *plan.trace);
  write_agreement(json, plan.agreement);
  if (!plan.summary) return;
  write_json_members(json, *plan.summary);
  write_json_breakdowns(json, *plan.summary);
}

std::string plan_report(const Planned& plan) {
  const Advice& advice = plan.advice;
  ReportPage page(plan.trace ? "Plan for " + plan.trace->file_name() : "Plan for manifests");
  page.notes(question_lines(plan));
  page.warnings(plan.warnings);
  const std::vector<std::string> lines = answer_lines(plan);
  page.heading(lines.front());
  page.notes(std::span(lines).subspan(1));
  page.warnings(caution_lines(plan));
  for (std::size_t figure = 0; figure < plan.targets.size(); ++figure) {
    const std::string chart = curve_chart_of(plan, figure);
    if (chart.empty()) continue;
    page.heading(plan.targets[figure].label);
    page.chart(chart);
  }
  if (!advice.curve.empty()) {
    page.heading("The curve");
    page.table(curve_table(plan));
  }
  if (!advice.loads.empty()) {
    page.heading("Under more load");
    page.table(loads_table(plan));
  }
  const std::vector<TextTable> details = detail_tables(plan);
  if (!details.empty()) page.heading("Waits on that machine");
  for (const TextTable& table : details) page.table(table);
  return page.finish();
}

}  // namespace rq
