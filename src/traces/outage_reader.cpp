// Reads a table of outages: our own, or the output of `sacctmgr show event`.
#include <fmt/core.h>

#include <cmath>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "io/csv.hpp"
#include "sim/trace_edits.hpp"
#include "traces/readers.hpp"
#include "traces/trace.hpp"

namespace rq {
namespace {

using OutageKind = Outage::Kind;

constexpr std::size_t kMaxOutageRows = 1'000'000;

/// In the order of the enumeration.
constexpr std::string_view kOutageKinds[] = {"drain", "down", "maintenance"};

/// How Slurm's names for a node's state begin. Empty for one in which it can be given jobs.
constexpr std::pair<std::string_view, std::optional<OutageKind>> kNodeStates[] = {
    {"down", OutageKind::kDown},   {"maint", OutageKind::kMaintenance},
    {"drain", OutageKind::kDrain}, {"drng", OutageKind::kDrain},
    {"fail", OutageKind::kDrain},  {"boot", OutageKind::kDrain},
    {"reboo", OutageKind::kDrain}, {"inval", OutageKind::kDrain},
    {"fut", OutageKind::kDrain},   {"unk", OutageKind::kDrain},
    {"pow", std::nullopt},         {"idle", std::nullopt},
    {"alloc", std::nullopt},       {"mix", std::nullopt},
    {"comp", std::nullopt},        {"cloud", std::nullopt},
    {"resv", std::nullopt},        {"plnd", std::nullopt}};

/// Without --parsable2, a row of dashes below the header shows where sacctmgr's columns are. This
/// gives the same lines with bars between the cells, or nothing if there is no such row.
std::optional<Input> with_bars(const Input& input) {
  std::string_view ruler;
  for (std::string_view rest = input.text; ruler.empty() && !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    if (line.find("- -") != line.npos && line.find_first_not_of("- ") == line.npos) ruler = line;
  }
  if (ruler.empty()) return std::nullopt;
  const std::vector<std::string_view> columns = split(ruler, " ");
  Input parted{input.name, ""};
  for (std::string_view rest = input.text; !rest.empty(); parted.text += '\n') {
    const std::string_view line = take_until(rest, '\n');
    if (line == ruler) continue;
    for (const std::string_view dashes : columns) {
      const auto at = static_cast<std::size_t>(dashes.data() - ruler.data());
      if (at >= line.size()) break;
      parted.text.append(line.substr(at, dashes.size())).append("|");
    }
  }
  return parted;
}

class OutageReader {
 public:
  OutageReader(CsvTable& table, const Trace& trace) : table_(table), trace_(trace) {
    // sacctmgr quotes nothing, and the reasons that it lists are free text.
    if (table.delimiter() == '|' && !table.starts_quoted()) table.read_literally();
    if (is_slurms_ || nodes_ != CsvTable::kAbsent || cores_ != CsvTable::kAbsent) return;
    table.fail("there is no column 'nodes', nor 'cores'");
  }

  Outages read(Warnings& warnings) {
    Outages outages{table_.input().name};
    Amount harmless = 0;
    while (table_.next_row()) {
      if (table_.is_total_row()) continue;
      // A row without a node tells of a change to the cluster's size.
      const auto kind = is_slurms_ && table_.text(nodes_).empty() ? std::nullopt : read_kind();
      if (kind) {
        if (outages.list.size() == kMaxOutageRows) {
          table_.fail(fmt::format("there are over {} events", kMaxOutageRows));
        }
        outages.list.push_back(read_outage(*kind));
      } else {
        ++harmless;
      }
    }
    if (has_day_numbers_) warnings.push_back(Error::located(outages.source, 0, kDayNumberWarning));
    if (harmless > 0) {
      warnings.push_back(Error::located(
          outages.source, 0,
          fmt::format("ignored {} of the cluster as a whole, or of nodes that could take jobs",
                      counted(harmless, "event"))));
    }
    return outages;
  }

 private:
  std::optional<OutageKind> read_kind() const {
    const std::string text = lower_case(table_.text(kind_));
    if (text.empty()) return OutageKind::kDown;
    for (const auto& [start, kind] : kNodeStates) {
      // A star means that it does not respond.
      if (text.starts_with(start)) return !kind && text.ends_with('*') ? OutageKind::kDrain : kind;
    }
    table_.fail(unknown_choice("kind of event", table_.text(kind_), kOutageKinds));
  }

  Outage read_outage(OutageKind kind) {
    const std::string_view end = table_.text(end_);
    const bool is_open = end.empty() || end == "Unknown" || end == "None";
    Outage outage{.kind = kind,
                  .window = {time(start_), is_open ? kHorizon : time(end_)},
                  .line = table_.line()};
    if (outage.window.end < outage.window.start) table_.fail("it ends before it starts");
    const std::string_view nodes = table_.text(nodes_);
    const std::optional<double> cores = table_.number(cores_);
    if (nodes.empty() == !cores) {
      table_.fail("an event has `nodes`, which may be 'all', or else `cores`");
    }
    if (cores) {
      if (*cores < 1 || *cores != std::floor(*cores)) {
        table_.fail_expecting(cores_, "a whole number from 1");
      }
      outage.cores = static_cast<Amount>(*cores);
    } else if (nodes.ends_with('+')) {
      table_.fail("the node's name is cut short: run sacctmgr with --parsable2");
    } else if (is_slurms_ || lower_case(nodes) != "all") {
      outage.nodes = located([&] { return Hostlist::parse(nodes); });
      named_ = saturating_add(named_, outage.nodes.size());
      if (named_ > kMaxNodeOutages) {
        table_.fail(fmt::format("the events name over {} nodes", kMaxNodeOutages));
      }
      if (outage.nodes.size() > kMaxNodesInOutages) {
        table_.fail(fmt::format("the event names over {} nodes", kMaxNodesInOutages));
      }
    }
    return outage;
  }

  Time time(CsvTable::Column column) {
    const std::string_view text = table_.text(column);
    // A spreadsheet may have set a number's thousands apart.
    if (parse_decimal(text, '.') || parse_decimal(text, ',')) {
      const double seconds = *table_.number(column);
      if (seconds < 0 || seconds > kHorizon) {
        table_.fail_expecting(column, "from 0 to a hundred years");
      }
      has_day_numbers_ |=
          trace_.epoch && may_be_day_number(seconds) && seconds != std::floor(seconds);
      return static_cast<Time>(std::ceil(seconds));
    }
    return std::min(located([&] { return time_on_clock(trace_, text); }), kHorizon);
  }

  /// Adds the row's place to any error.
  template <typename Parse>
  std::invoke_result_t<Parse> located(Parse parse) const {
    try {
      return parse();
    } catch (const Error& error) {
      table_.fail(error.what());
    }
  }

  CsvTable& table_;
  const Trace& trace_;
  const bool is_slurms_ = table_.column({"NodeName"}) != CsvTable::kAbsent;
  const CsvTable::Column start_ = table_.required_column({"start", "TimeStart"});
  const CsvTable::Column end_ = table_.required_column({"end", "TimeEnd"});
  const CsvTable::Column nodes_ = table_.column({"nodes", "node", "NodeName"});
  const CsvTable::Column cores_ = table_.column({"cores"});
  const CsvTable::Column kind_ = table_.column({"kind", "State"});
  std::int64_t named_ = 0;
  bool has_day_numbers_ = false;
};

}  // namespace

Outages read_outages(const Input& input, const Trace& trace, Warnings& warnings) {
  const std::optional<Input> parted = with_bars(input);
  std::optional<CsvTable> table = CsvTable::find(parted ? *parted : input, {"start", "TimeStart"});
  if (!table) {
    throw Error(input.name, 0,
                "not a list of events: expected the output of sacctmgr show event with its header, "
                "or a table with the columns start, end, nodes and kind");
  }
  return OutageReader(*table, trace).read(warnings);
}

}  // namespace rq
