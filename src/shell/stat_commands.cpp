#include <sys/resource.h>

#include <cmath>

#include "base/json_writer.hpp"
#include "engine/outline.hpp"
#include "shell/commands.hpp"

namespace rq {
namespace {

/// Without an exponent, which not every script reads, and with six significant digits.
std::string seconds(double time) {
  if (time <= 0) return "0";
  return fmt::format("{:.{}f}", time,
                     std::max(0, 5 - static_cast<int>(std::floor(std::log10(time)))));
}

std::int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

template <typename Visit>
void for_each_instance(Instance& instance, const Visit& visit) {
  visit(instance);
  for (const auto& child : instance.children()) for_each_instance(*child, visit);
}

struct TypeUse {
  std::string_view type;
  std::string unit;
  Amount used;
  Amount total;
};

/// Of the types that jobs could be given: leaves, whatever is held, and what is drawn from the
/// auxiliary subsystems.
std::vector<TypeUse> use_by_type(Engine& engine) {
  const Graph& graph = engine.graph();
  const Filters& filters = engine.ledger().filters();
  std::vector<TypeUse> uses;
  for (TypeId type = 0; type < graph.type_count(); ++type) {
    const bool is_leaf = engine.tree().facts(type).leaves > 0;
    if (engine.tree().facts(type).vertices == 0) continue;
    if (filters.total(type) == 0 || (!is_leaf && type != kNode && filters.used(type) == 0))
      continue;
    const auto kind = std::ranges::find(graph.kinds(), type, &Kind::type);
    uses.push_back({graph.type_name(type), kind->unit, filters.used(type), filters.total(type)});
  }
  for (const SubsystemId s : engine.subsystems().subspan(1)) {
    for (const Outline::Use& use : outline_of(engine, s, graph.root(s)).uses) {
      if (engine.tree().facts(use.type).vertices > 0 || use.total == 0) continue;
      uses.push_back({graph.type_name(use.type), use.unit, use.used, use.total});
    }
  }
  return uses;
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

void write_members(JsonWriter& json, const Timings& timings) {
  json.member("count", timings.count()).member("min", timings.min()).member("max", timings.max());
  json.member("mean", timings.mean()).member("median", timings.percentile(0.5));
  json.member("p99", timings.percentile(0.99));
}

void print_json(Output& out, const Statistics& statistics, const std::vector<TypeUse>& uses) {
  std::string text;
  JsonWriter json(text);
  write_members(json.begin_object().key("matched").begin_object(), statistics.placed);
  write_members(json.end_object().key("failed").begin_object(), statistics.failed);
  json.end_object().key("by_load").begin_array();
  for (std::size_t band = 0; band < statistics.placed_by_load.size(); ++band) {
    json.begin_object().member("from", Statistics::kLoadBounds[band]);
    write_members(json.member("to", Statistics::kLoadBounds[band + 1]),
                  statistics.placed_by_load[band]);
    json.end_object();
  }
  json.end_array().key("use").begin_object();
  for (const TypeUse& use : uses) {
    json.key(use.type).begin_object().member("used", use.used).member("total", use.total);
    json.member("unit", use.unit).end_object();
  }
  json.end_object().member("peak_memory_bytes", peak_memory_bytes()).end_object();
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
