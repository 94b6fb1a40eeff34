// Makes jobs from the columns of Slurm's accounting records.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/split.hpp"
#include "traces/readers.hpp"
#include "traces/sacct_rows.hpp"

namespace rq {
namespace {

using Column = CsvTable::Column;
constexpr Column kAbsent = CsvTable::kAbsent;

/// Slurm shortens amounts with binary prefixes: "1.50K". `bare` is the power of 1024 without one.
std::optional<double> parse_scaled(std::string_view text, int bare) {
  constexpr std::string_view kPrefixes = "KMGTP";
  int power = bare;
  if (!text.empty() && kPrefixes.find(text.back()) != std::string_view::npos) {
    power = static_cast<int>(kPrefixes.find(text.back())) + 1;
    text.remove_suffix(1);
  }
  const std::optional<double> number = parse_decimal(text, '.');
  if (!number || *number < 0) return std::nullopt;
  return std::min(*number * std::pow(1024, power), 1e18);
}

class SacctReader {
 public:
  explicit SacctReader(CsvTable& table)
      : table_(table), builder_(table.input(), "sacct"), rows_(table, builder_) {
    if (elapsed_raw_ == kAbsent && (start_ == kAbsent || end_ == kAbsent)) {
      table_.required_column({"Elapsed"});
    }
    if (requested_ == kAbsent && allocated_ == kAbsent) {
      table_.required_column({"ReqCPUS", "NCPUS", "AllocCPUS"});
    }
    builder_.count_from_first_submit();
  }

  Trace read() {
    while (rows_.next()) {
      if (const std::string_view reason = why_left_out(); !reason.empty()) {
        builder_.leave_out(rows_.line(), reason);
      } else {
        read_job();
      }
    }
    return builder_.finish();
  }

 private:
  std::string_view why_left_out() {
    const std::string_view id = table_.text(id_);
    if (id.find('.') != std::string_view::npos) return "a step of a job";
    const std::string_view state = table_.text(state_);
    if (state == "PENDING" || is_unknown(start_)) return "never started";
    if (state == "RUNNING" || is_unknown(end_)) return "still running";
    submitted_ = time(submit_).value_or(-1);
    return seen_.emplace(id, submitted_).second ? "" : "listed twice";
  }

  bool is_unknown(Column column) const {
    return column != kAbsent && !starts_with_date(table_.text(column)) && !time(column);
  }

  void read_job() {
    TraceRow row{.line = rows_.line(),
                 .name = table_.text(id_),
                 .submit = submitted_,
                 .run = run(),
                 .estimate = estimate(),
                 .demand = demand(),
                 .queue = table_.text(partition_)};
    // The cpu time that it used, as against the cpus that it was given.
    if (is_stated(total_cpu_)) row.cpu_seconds = duration(total_cpu_);
    if (row.run > 0) row.cpu_demand = row.cpu_seconds / static_cast<double>(row.run);
    builder_.add(row);
  }

  [[noreturn]] void fail(Column column, std::string_view expected) const {
    throw Error(table_.input().name, rows_.line(),
                fmt::format("{} must be {}, not {}", table_.names()[column], expected,
                            quote_briefly(table_.text(column))));
  }

  std::optional<Time> time(Column column) const {
    const std::string_view text = table_.text(column);
    if (text.empty() || text == "Unknown" || text == "None") return std::nullopt;
    if (const auto date = parse_timestamp(text)) return date;
    if (const auto epoch = parse_integer(text); epoch && *epoch >= 0) return epoch;
    fail(column, "a time such as 2021-10-05T11:26:12 (unset SLURM_TIME_FORMAT)");
  }

  /// Times have no zone, so End less Start is wrong when the clocks change.
  Time run() const {
    if (elapsed_raw_ != kAbsent) return count(elapsed_raw_);
    if (elapsed_ == kAbsent) return time(end_).value_or(0) - time(start_).value_or(0);
    return static_cast<Time>(std::ceil(duration(elapsed_)));
  }

  /// Whether the cell has anything but one of Slurm's words for "none".
  bool is_stated(Column column) const {
    constexpr std::string_view kWords[] = {"", "UNLIMITED", "Partition_Limit", "INVALID"};
    return std::ranges::count(kWords, table_.text(column)) == 0;
  }

  double duration(Column column) const {
    if (const auto seconds = parse_clock_duration(table_.text(column))) return *seconds;
    fail(column, "a duration such as 1-02:30:00");
  }

  Time estimate() const {
    if (is_stated(limit_)) return static_cast<Time>(duration(limit_));
    if (!is_stated(limit_raw_)) return 0;
    const std::optional<Time> minutes = parse_integer(table_.text(limit_raw_));
    if (!minutes) fail(limit_raw_, "a number of minutes");
    return saturating_multiply(std::max<Time>(*minutes, 0), 60);
  }

  /// A range of nodes counts as its lower end.
  Amount count(Column column) const {
    const std::string_view text = table_.text(column);
    if (text.empty()) return 0;
    const std::optional<double> number = parse_scaled(text.substr(0, text.find('-')), 0);
    if (!number) fail(column, "a number");
    return static_cast<Amount>(*number);
  }

  Amount mebibytes(Column column, std::string_view text) const {
    const std::optional<double> bytes = parse_scaled(text, 2);
    if (!bytes) fail(column, "an amount of memory such as 4000M");
    return static_cast<Amount>(std::ceil(*bytes / (1 << 20)));
  }

  /// Fills in what is still unknown from a list such as "cpu=2,mem=4000M,node=1,gres/gpu:a100=1".
  void read_tres(Column column, JobDemand& demand, bool with_model) const {
    for (std::string_view value : split(table_.text(column), ",")) {
      const std::string_view key = take_until(value, '=');
      const auto fill = [&](Amount& amount, Amount scale) {
        const std::optional<double> number = parse_scaled(value, 0);
        if (!number) fail(column, "a list such as cpu=2,mem=4000M");
        if (amount == 0) amount = saturating_multiply(static_cast<Amount>(*number), scale);
      };
      constexpr std::string_view kModel = "gres/gpu:";
      if (key == "cpu") fill(demand.millicores, kMilli);
      if (key == "node") fill(demand.nodes, 1);
      if (key == "mem" && demand.memory_mib == 0) demand.memory_mib = mebibytes(column, value);
      if (key == "gres/gpu" || key.starts_with(kModel)) fill(demand.milligpus, kMilli);
      if (with_model && key.starts_with(kModel)) demand.gpu_models = key.substr(kModel.size());
    }
  }

  /// What was asked for comes before what was given.
  JobDemand demand() const {
    JobDemand demand{saturating_multiply(count(requested_cpus_), kMilli), count(requested_nodes_)};
    read_tres(requested_, demand, true);
    if (demand.millicores == 0) demand.millicores = saturating_multiply(count(cpus_), kMilli);
    if (demand.nodes == 0) demand.nodes = count(nodes_);
    read_tres(allocated_, demand, false);
    demand.millicores = std::max(demand.millicores, saturating_multiply(demand.nodes, kMilli));

    std::string_view memory = table_.text(memory_);
    if (memory.empty() || memory == "0?") return demand;
    Amount times = 1;
    if (memory.back() == 'n' || memory.back() == 'c') {
      times = memory.back() == 'n' ? std::max<Amount>(demand.nodes, 1) : demand.cores();
      memory.remove_suffix(1);
    }
    demand.memory_mib = saturating_multiply(mebibytes(memory_, memory), times);
    return demand;
  }

  CsvTable& table_;
  TraceBuilder builder_;
  SacctRows rows_;
  const Column id_ = table_.required_column({"JobID", "JobIDRaw"});
  const Column submit_ = table_.required_column({"Submit"});
  const Column start_ = table_.column({"Start"});
  const Column end_ = table_.column({"End"});
  const Column elapsed_ = table_.column({"Elapsed"});
  const Column elapsed_raw_ = table_.column({"ElapsedRaw"});
  const Column limit_ = table_.column({"Timelimit"});
  const Column limit_raw_ = table_.column({"TimelimitRaw"});
  const Column state_ = table_.column({"State"});
  const Column partition_ = table_.column({"Partition"});
  const Column requested_cpus_ = table_.column({"ReqCPUS"});
  const Column cpus_ = table_.column({"NCPUS", "AllocCPUS"});
  const Column requested_nodes_ = table_.column({"ReqNodes"});
  const Column nodes_ = table_.column({"NNodes", "AllocNodes"});
  const Column memory_ = table_.column({"ReqMem"});
  const Column requested_ = table_.column({"ReqTRES"});
  const Column allocated_ = table_.column({"AllocTRES"});
  const Column total_cpu_ = table_.column({"TotalCPU"});
  /// The submit time of the row being read.
  Time submitted_ = -1;
  /// Ids are used again, but not at the same time.
  std::set<std::pair<std::string, Time>> seen_;
};

}  // namespace

Trace read_sacct(CsvTable& table) { return SacctReader(table).read(); }

}  // namespace rq
