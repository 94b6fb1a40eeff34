// Reads the columns of Slurm's accounting records.
#include <fmt/core.h>

#include <cmath>

#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"
#include "traces/readers.hpp"
#include "traces/sacct_jobs.hpp"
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
  std::optional<double> number = parse_integer(text);
  if (!number) number = parse_decimal(text, '.');
  if (!number || *number < 0) return std::nullopt;
  return std::min(std::ldexp(*number, 10 * power), 1e18);
}

/// Whether it is such as "7.999" or "7,999", which Slurm never writes and a spreadsheet may.
bool has_thousands_mark(std::string_view text) {
  const std::size_t mark = text.find_last_of(".,");
  return mark != std::string_view::npos && mark + 4 == text.size() &&
         text.find_first_not_of("0123456789.,") == std::string_view::npos;
}

/// Takes one generic resource, such as "gpu", "gres:gpu:2" or "gpu:k80:1(IDX:0)".
void add_gres(std::string_view item, SacctTres& list) {
  // Some versions write the number that they make of the name "gpu".
  constexpr std::string_view kGpuNumber = "7696487";
  item = item.substr(0, item.find('('));
  std::vector<std::string_view> words = split(item, ":/=");
  std::erase(words, "gres");
  if (words.empty() || item.ends_with(')')) return;
  const auto number = words.size() > 1 ? parse_scaled(words.back(), 0) : std::nullopt;
  if (number) words.pop_back();
  std::string key = "gres/" + (words[0] == kGpuNumber ? "gpu" : lower_case(words[0]));
  if (words.size() > 1) key.append(":").append(words[1]);
  list.add(key, std::llround(number.value_or(1)));
}

class SacctReader {
 public:
  explicit SacctReader(CsvTable& table)
      : table_(table), builder_(table.input(), "sacct"), rows_(table, builder_) {
    if (elapsed_raw_ == kAbsent && (start_ == kAbsent || end_ == kAbsent)) {
      table_.required_column({"Elapsed"});
    }
    if (requested_ == kAbsent && allocated_ == kAbsent && requested_cpus_ == kAbsent &&
        cpus_ == kAbsent) {
      table_.fail("there is no column 'AllocTRES', nor 'ReqTRES', 'NCPUS' or 'ReqCPUS'");
    }
  }

  Trace read() {
    SacctJobs jobs(builder_);
    while (rows_.next()) {
      if (table_.is_total_row()) {
        builder_.leave_out(rows_.line(), "a row of totals");
      } else if (is_step()) {
        builder_.leave_out(rows_.line(), "a step of a job");
      } else {
        jobs.add(record());
      }
    }
    return jobs.finish();
  }

 private:
  /// A spreadsheet makes 12 of the step 12.0, but a step has neither partition nor user.
  bool is_step() {
    const std::string_view id = table_.text(id_);
    const bool is_bare = table_.text(partition_).empty() && table_.text(user_).empty();
    if (!is_bare) last_owned_id_ = id;
    return id.find('.') != std::string_view::npos ||
           (is_bare && !id.empty() && id == last_owned_id_);
  }

  SacctRecord record() const {
    const auto text = [&](Column column) { return std::string(table_.text(column)); };
    SacctRecord record{.line = rows_.line(),
                       .id = text(id_),
                       .state = text(state_),
                       .cluster = text(cluster_),
                       .partition = text(partition_),
                       .user = text(user_),
                       .account = text(account_),
                       .qos = text(qos_),
                       .node_list = text(node_list_),
                       .constraints = text(constraints_),
                       .priority = text(priority_),
                       .submit = time(submit_),
                       .eligible = time(eligible_),
                       .start = time(start_),
                       .end = time(end_),
                       .elapsed = elapsed(),
                       .limit = limit(),
                       .cpu_seconds = is_stated(total_cpu_) ? duration(total_cpu_) : 0,
                       .requested = tres(requested_),
                       .allocated = tres(allocated_),
                       .lists_allocated = !table_.text(allocated_).empty(),
                       .was_suspended = is_stated(suspended_) && duration(suspended_) > 0,
                       .was_restarted = count(restarts_) > 0,
                       .has_reservation = !table_.text(reservation_).empty()};
    record.has_no_start = start_ != kAbsent && record.start < 0;
    record.has_no_end = end_ != kAbsent && record.end < 0;
    record.requested.has_others |= !table_.text(licences_).empty();
    read_counts(record);
    read_memory(record);
    read_gres(requested_gres_, record.requested, record.per_node);
    read_gres(allocated_gres_, record.allocated, record.per_node);
    return record;
  }

  [[noreturn]] void fail(Column column, std::string_view expected) const {
    throw Error(table_.input().name, rows_.line(),
                fmt::format("{} must be {}, not {}", table_.names()[column], expected,
                            quote_briefly(table_.text(column))));
  }

  /// -1 if there is none.
  Time time(Column column) const {
    const std::string_view text = table_.text(column);
    if (text.empty() || text == "Unknown" || text == "None") return -1;
    if (const auto date = parse_timestamp(text)) return *date;
    if (const auto epoch = parse_integer(text); epoch && *epoch >= 0) return *epoch;
    fail(column, "a time such as 2021-10-05T11:26:12 (unset SLURM_TIME_FORMAT)");
  }

  Time elapsed() const {
    if (!table_.text(elapsed_raw_).empty()) return count(elapsed_raw_);
    return is_stated(elapsed_) ? static_cast<Time>(std::ceil(duration(elapsed_))) : -1;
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

  Time limit() const {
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
    const std::string_view least = text.substr(0, text.find('-'));
    const double number = scaled(column, least, 0, "a number");
    // Only a prefix makes a fraction a count, as in "1.33K".
    if (number != std::floor(number) && least.back() <= '9') fail(column, "a whole number");
    return static_cast<Amount>(number);
  }

  /// Of the cell, or of a part of it.
  double scaled(Column column, std::string_view text, int bare, std::string_view expected) const {
    if (has_thousands_mark(text)) fail(column, "written without a thousands separator");
    if (const std::optional<double> number = parse_scaled(text, bare)) return *number;
    fail(column, expected);
  }

  Amount mebibytes(Column column, std::string_view text) const {
    const double bytes = scaled(column, text, 2, "an amount of memory such as 4000M");
    return static_cast<Amount>(std::ceil(bytes / (1 << 20)));
  }

  /// A list such as "cpu=2,mem=4000M,node=1,gres/gpu:a100=1".
  SacctTres tres(Column column) const {
    SacctTres list;
    for (std::string_view rest = table_.text(column); !rest.empty();) {
      std::string_view value = take_until(rest, ',');
      const std::string_view key = trimmed(take_until(value, '='));
      const double number = scaled(column, value, 0, "a list such as cpu=2,mem=4000M");
      list.add(key, key == "mem" ? mebibytes(column, value) : static_cast<Amount>(number));
    }
    return list;
  }

  /// Lists such as "gpu:2,gpu:k80:1" or "PER_NODE:gpu:4". Bare counts are sums over all nodes.
  void read_gres(Column column, SacctTres& in_all, SacctTres& per_node) const {
    if (in_all.gpus() > 0) return;
    for (std::string_view list : split(table_.text(column), " ")) {
      if (list == "NONE" || list == "(null)") continue;
      const std::string_view scope = list.starts_with("PER_") ? take_until(list, ':') : "PER_JOB";
      for (const std::string_view item : split(list, ",")) {
        add_gres(item, scope == "PER_JOB" ? in_all : per_node);
      }
    }
  }

  /// The lists come first, since the other columns shorten large numbers.
  void read_counts(SacctRecord& record) const {
    const std::pair<Amount&, Column> counts[] = {{record.requested.cpus, requested_cpus_},
                                                 {record.requested.nodes, requested_nodes_},
                                                 {record.allocated.cpus, cpus_},
                                                 {record.allocated.nodes, nodes_}};
    for (const auto& [amount, column] : counts) {
      if (amount == 0) amount = count(column);
    }
    if (record.allocated.nodes > 0 || record.node_list == "None assigned") return;
    try {
      if (!record.node_list.empty()) {
        record.allocated.nodes = Hostlist::parse(record.node_list).size();
      }
    } catch (const Error&) {
      fail(node_list_, "a list of nodes such as cn[01-04]");
    }
  }

  void read_memory(SacctRecord& record) const {
    using enum SacctRecord::MemoryPer;
    std::string_view text = table_.text(memory_);
    if (text.empty() || text == "0?") return;
    if (text.back() == 'n' || text.back() == 'c') {
      record.memory_per = text.back() == 'n' ? kNode : kCpu;
      text.remove_suffix(1);
    }
    record.memory_mib = mebibytes(memory_, text);
  }

  CsvTable& table_;
  TraceBuilder builder_;
  SacctRows rows_;
  const Column id_ = table_.required_column({"JobID", "JobIDRaw"});
  const Column submit_ = table_.required_column({"Submit"});
  const Column eligible_ = table_.column({"Eligible"});
  const Column start_ = table_.column({"Start"});
  const Column end_ = table_.column({"End"});
  const Column elapsed_ = table_.column({"Elapsed"});
  const Column elapsed_raw_ = table_.column({"ElapsedRaw"});
  const Column suspended_ = table_.column({"Suspended"});
  const Column limit_ = table_.column({"Timelimit"});
  const Column limit_raw_ = table_.column({"TimelimitRaw"});
  const Column state_ = table_.column({"State"});
  const Column restarts_ = table_.column({"Restarts"});
  const Column cluster_ = table_.column({"Cluster"});
  const Column partition_ = table_.column({"Partition"});
  const Column user_ = table_.column({"User", "UID"});
  const Column account_ = table_.column({"Account"});
  const Column qos_ = table_.column({"QOS", "QOSRAW"});
  const Column priority_ = table_.column({"Priority"});
  const Column reservation_ = table_.column({"Reservation"});
  const Column licences_ = table_.column({"Licenses"});
  const Column constraints_ = table_.column({"Constraints"});
  const Column node_list_ = table_.column({"NodeList"});
  const Column requested_cpus_ = table_.column({"ReqCPUS"});
  const Column cpus_ = table_.column({"NCPUS", "AllocCPUS"});
  const Column requested_nodes_ = table_.column({"ReqNodes"});
  const Column nodes_ = table_.column({"NNodes", "AllocNodes"});
  const Column memory_ = table_.column({"ReqMem"});
  const Column requested_ = table_.column({"ReqTRES"});
  const Column allocated_ = table_.column({"AllocTRES"});
  const Column requested_gres_ = table_.column({"ReqGRES"});
  const Column allocated_gres_ = table_.column({"AllocGRES"});
  const Column total_cpu_ = table_.column({"TotalCPU"});
  std::string last_owned_id_;
};

}  // namespace

Trace read_sacct(CsvTable& table) { return SacctReader(table).read(); }

}  // namespace rq
