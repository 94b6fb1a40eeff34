// Reads our own table of jobs, with times, sizes and memory as spreadsheets write them.
#include <fmt/core.h>

#include <cmath>

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "traces/readers.hpp"
#include "traces/trace_builder.hpp"

namespace rq {
namespace {

using Column = CsvTable::Column;

class CsvTraceReader {
 public:
  explicit CsvTraceReader(CsvTable& table) : table_(table), builder_(table.input(), "csv") {
    if (cpu_seconds_ == CsvTable::kAbsent && run_ == CsvTable::kAbsent) {
      table_.fail("there is no column 'run', nor 'cpu_seconds'");
    }
    table_.set_number_columns({submit_, start_, run_, estimate_, priority_, cores_, nodes_, memory_,
                               memory_gib_, gpus_, cpu_demand_, cpu_seconds_});
    for (Column column = 0; column < table_.names().size(); ++column) {
      const std::string& name = table_.names()[column];
      if (name.empty() || std::ranges::count(used_, column) > 0) continue;
      builder_.warn(table_.line(), fmt::format("the column {} is not used{}", quote_briefly(name),
                                               did_you_mean(name, known_names_)));
    }
  }

  Trace read() {
    while (table_.next_row()) read_job();
    if (has_dates_.value_or(false)) builder_.count_from_first_submit();
    if (rounded_line_ > 0 && has_day_numbers_) builder_.warn(0, kDayNumberWarning);
    if (rounded_line_ > 0) {
      builder_.warn(rounded_line_, "times with decimals are rounded up to whole seconds");
    }
    return builder_.finish();
  }

 private:
  Column use(CsvTable::Names names) {
    known_names_.push_back(*names.begin());
    return used_.emplace_back(table_.column(names));
  }

  void read_job() {
    if (table_.is_total_row()) return builder_.leave_out(table_.line(), "a row of totals");
    const std::string position = std::to_string(++rows_);
    TraceRow row{.line = table_.line(),
                 .name = table_.text(name_).empty() ? position : table_.text(name_),
                 .submit = moment(submit_),
                 .start = moment(start_),
                 .run = whole_seconds(run_).value_or(0),
                 .estimate = whole_seconds(estimate_).value_or(0),
                 .queue = table_.text(queue_),
                 .user = table_.text(user_),
                 .account = table_.text(account_),
                 .priority = priority(),
                 .cpu_demand = amount(cpu_demand_).value_or(0),
                 .cpu_seconds = amount(cpu_seconds_).value_or(0),
                 .has_run = !table_.text(run_).empty()};
    has_day_numbers_ &= row.submit < 0 || may_be_day_number(static_cast<double>(row.submit));
    const Amount nodes = whole(nodes_);
    const double cores = amount(cores_).value_or(
        row.cpu_demand > 0 ? row.cpu_demand : static_cast<double>(std::max<Amount>(nodes, 1)));
    row.demand = {in_thousandths(cores), nodes, memory(), milligpus(),
                  std::string(table_.text(gpu_models_))};
    if (row.cpu_demand == 0) row.cpu_demand = cores;
    if (row.run == 0 && cores > 0) {
      // Under the scheduler a job has only the cores that it holds.
      const double speed = std::min(row.cpu_demand, cores);
      row.run = static_cast<Time>(std::min(std::ceil(row.cpu_seconds / speed), 1e15));
    }
    builder_.add(row);
  }

  static Amount in_thousandths(double amount) {
    return amount > 0 ? std::max<Amount>(std::llround(amount * kMilli), 1) : 0;
  }

  std::optional<double> amount(Column column) const {
    const std::optional<double> value = table_.number(column);
    if (!value || *value == 0 || *value >= 1e-6) return value;
    table_.fail_expecting(column, "0 or a positive number");
  }

  Amount whole(Column column) const {
    const double value = amount(column).value_or(0);
    if (value != std::floor(value)) table_.fail_expecting(column, "a whole number");
    return static_cast<Amount>(value);
  }

  std::optional<Time> whole_seconds(Column column) {
    const std::string_view text = table_.text(column);
    if (text.empty()) return std::nullopt;
    const auto colons = std::ranges::count(text, ':');
    const auto seconds = colons == 0 ? amount(column) : parse_clock_duration(text);
    // "1:30" is minutes to Slurm and hours to a spreadsheet.
    if (!seconds || colons == 1) table_.fail_expecting(column, "seconds or [D-]HH:MM:SS");
    if (*seconds != std::floor(*seconds) && rounded_line_ == 0) rounded_line_ = table_.line();
    return static_cast<Time>(std::ceil(*seconds));
  }

  /// -1 if the cell is empty.
  Time moment(Column column) {
    const std::string_view text = table_.text(column);
    if (text.empty()) return -1;
    const std::optional<Time> date = parse_timestamp(text);
    if (!date && text.find_first_of("/ ") != std::string_view::npos && !parse_decimal(text, '.')) {
      table_.fail_expecting(column, "seconds or a date such as 2024-03-01 14:30:00");
    }
    const Time time = date ? *date : whole_seconds(column).value_or(-1);
    if (!has_dates_) has_dates_ = date.has_value();
    if (*has_dates_ == date.has_value()) return time;
    table_.fail_expecting(column, date ? "seconds, as above" : "a date, as above");
  }

  std::int32_t priority() const {
    const double value = table_.number(priority_).value_or(0);
    if (value == std::floor(value) && std::abs(value) <= 2e9) return static_cast<int>(value);
    table_.fail_expecting(priority_, "a whole number of at most 2,000,000,000");
  }

  Amount milligpus() const {
    const double gpus = amount(gpus_).value_or(0);
    if (gpus <= 1 || gpus == std::floor(gpus)) return in_thousandths(gpus);
    table_.fail_expecting(gpus_, "a share of one gpu or a whole number");
  }

  Amount memory() const {
    const bool in_gib = memory_ == CsvTable::kAbsent;
    const Column column = in_gib ? memory_gib_ : memory_;
    const std::string_view text = table_.text(column);
    if (text.empty()) return 0;
    const std::size_t end = text.find_last_of("0123456789") + 1;
    std::string_view unit = trimmed(text.substr(end));
    if (unit.empty()) unit = in_gib ? "GiB" : "MiB";
    const auto bytes = convert_units(1, unit, "B");
    const auto count = bytes ? table_.number(column, text.substr(0, end)) : std::nullopt;
    if (!count || *count < 0) table_.fail_expecting(column, "an amount such as 512 or 1.5 GiB");
    const double mib = *count * static_cast<double>(*bytes) / (1 << 20);
    return static_cast<Amount>(std::min(std::ceil(mib), 1e15));
  }

  CsvTable& table_;
  TraceBuilder builder_;
  std::vector<std::string_view> known_names_;
  std::vector<Column> used_;
  const Column name_ = use({"name", "id", "job_id", "job"});
  const Column submit_ = use({"submit", "submit_time"});
  const Column start_ = use({"start", "start_time"});
  const Column run_ = use({"run", "run_time"});
  const Column estimate_ = use({"estimate"});
  const Column queue_ = use({"queue"});
  const Column user_ = use({"user"});
  const Column account_ = use({"account"});
  const Column priority_ = use({"priority"});
  const Column cores_ = use({"cores", "cpus", "cpu"});
  const Column nodes_ = use({"nodes"});
  const Column memory_ = use({"memory", "memory_mib"});
  const Column memory_gib_ = memory_ == CsvTable::kAbsent ? use({"memory_gib"}) : CsvTable::kAbsent;
  const Column gpus_ = use({"gpus"});
  const Column gpu_models_ = use({"gpu_models"});
  const Column cpu_demand_ = use({"cpu_demand"});
  const Column cpu_seconds_ = use({"cpu_seconds"});
  std::size_t rows_ = 0;
  std::optional<bool> has_dates_;
  bool has_day_numbers_ = true;
  /// The first line on which a time was rounded, or 0.
  int rounded_line_ = 0;
};

}  // namespace

Trace read_csv_trace(CsvTable& table) { return CsvTraceReader(table).read(); }

}  // namespace rq
