#include <cmath>

#include "shell/commands.hpp"
#include "site/stat_report.hpp"

namespace rq {
namespace {

/// Without an exponent, which not every script reads, and with six significant digits.
std::string seconds(double time) {
  if (time <= 0) return "0";
  return fmt::format("{:.{}f}", time,
                     std::max(0, 5 - static_cast<int>(std::floor(std::log10(time)))));
}

template <typename Visit>
void for_each_instance(Instance& instance, const Visit& visit) {
  visit(instance);
  for (const auto& child : instance.children()) for_each_instance(*child, visit);
}

void print_text(Output& out, const Statistics& statistics, const std::vector<TypeUse>& uses) {
  const Timings& placed = statistics.placed;
  out.print("INFO: Num. of Jobs Matched: {}\n", placed.count());
  out.print("INFO: Min. Match Time: {}\n", seconds(placed.min()));
  out.print("INFO: Max. Match Time: {}\n", seconds(placed.max()));
  out.print("INFO: Avg. Match Time: {}\n", seconds(placed.mean()));
  out.print("INFO: Median Match Time: {}\n", seconds(placed.percentile(0.5)));
  out.print("INFO: 99th Percentile Match Time: {}\n", seconds(placed.percentile(0.99)));
  const auto summary = [](const Timings& timings) {
    if (timings.count() == 0) return std::string("0");
    return fmt::format("{}, mean time {}, median {}, longest {}", timings.count(),
                       seconds(timings.mean()), seconds(timings.percentile(0.5)),
                       seconds(timings.max()));
  };
  out.print("INFO: Failed Matches: {}\n", summary(statistics.failed));
  for (std::size_t band = 0; band < statistics.placed_by_load.size(); ++band) {
    out.print("INFO: Matches at {}-{}% Load: {}\n", Statistics::kLoadBounds[band],
              Statistics::kLoadBounds[band + 1], summary(statistics.placed_by_load[band]));
  }
  for (const TypeUse& use : uses) {
    out.print("INFO: Use of {}: {} of {}{}{} ({:.1f}%)\n", printable(use.type), use.used, use.total,
              use.unit.empty() ? "" : " ", printable(use.unit),
              100 * static_cast<double>(use.used) / static_cast<double>(use.total));
  }
  out.print("INFO: Peak Memory: {:.1f} MiB\n",
            static_cast<double>(peak_memory_bytes()) / (1 << 20));
}

void print_json(Output& out, const Statistics& statistics, const std::vector<TypeUse>& uses) {
  std::string text;
  JsonWriter json(text);
  write_members(json.begin_object(), statistics, uses);
  json.end_object();
  out.print("{}\n", text);
}

void stat(Session& session, Arguments& arguments) {
  if (arguments.take_flag("reset")) {
    arguments.expect(0);
    return for_each_instance(session.instance(), [](Instance& one) { one.statistics() = {}; });
  }
  const bool json = arguments.take_flag("--json");
  arguments.expect(0);
  Statistics statistics;
  for_each_instance(session.instance(), [&](Instance& one) { statistics.add(one.statistics()); });
  (json ? print_json : print_text)(session.out(), statistics, use_by_type(session.engine()));
}

constexpr Command kStatCommands[] = {
    {"stat", "s", "[--json] [reset]",
     "Print match times in seconds, use by type and peak memory. The times cover the instances\n"
     "below this one too; `reset` forgets them.",
     "stat --json", stat},
};

}  // namespace

std::span<const Command> stat_commands() { return kStatCommands; }

}  // namespace rq
