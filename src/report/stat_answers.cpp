// Match times, use by type and peak memory.

#include <cmath>

#include "base/units.hpp"
#include "report/answers.hpp"

namespace rq {
namespace {

/// Without an exponent, which not every script reads, and with six significant digits.
std::string seconds(double time) {
  if (time <= 0) return "0";
  return fmt::format("{:.{}f}", time,
                     std::max(0, 5 - static_cast<int>(std::floor(std::log10(time)))));
}

void write_timings(JsonWriter& json, const Timings& timings) {
  json.member("count", timings.count()).member("min", timings.min()).member("max", timings.max());
  json.member("mean", timings.mean()).member("median", timings.percentile(0.5));
  json.member("p99", timings.percentile(0.99));
}

/// "7424 of 14848 GB", or "1.2 GiB of 2.8 TiB".
std::string used_of_total(const TypeUse& use) {
  // Scripts read these lines, so only bytes are rescaled.
  if (base_unit(use.unit) != "B") {
    return printable(
        fmt::format("{} of {}{}{}", use.used, use.total, use.unit.empty() ? "" : " ", use.unit));
  }
  const std::string total = size_text(use.total, use.unit);
  const bool is_rescaled = !total.starts_with(std::to_string(use.total) + ' ');
  return printable((is_rescaled ? size_text(use.used, use.unit) : std::to_string(use.used)) +
                   " of " + total);
}

}  // namespace

void print(Output& out, const StatResult& result) {
  const Statistics& statistics = result.statistics;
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
  for (const TypeUse& use : result.uses) {
    out.print("INFO: Use of {}: {} ({:.1f}%)\n", printable(use.type), used_of_total(use),
              100 * static_cast<double>(use.used) / static_cast<double>(use.total));
  }
  out.print("INFO: Peak Memory: {:.1f} MiB\n",
            static_cast<double>(peak_memory_bytes()) / (1 << 20));
}

void write_members(JsonWriter& json, const StatResult& result) {
  const Statistics& statistics = result.statistics;
  write_timings(json.key("matched").begin_object(), statistics.placed);
  write_timings(json.end_object().key("failed").begin_object(), statistics.failed);
  json.end_object().key("by_load").begin_array();
  for (std::size_t band = 0; band < statistics.placed_by_load.size(); ++band) {
    json.begin_object().member("from", Statistics::kLoadBounds[band]);
    write_timings(json.member("to", Statistics::kLoadBounds[band + 1]),
                  statistics.placed_by_load[band]);
    json.end_object();
  }
  json.end_array().key("use").begin_object();
  for (const TypeUse& use : result.uses) {
    json.key(use.type).begin_object().member("used", use.used).member("total", use.total);
    json.member("unit", use.unit).end_object();
  }
  json.end_object().member("peak_memory_bytes", peak_memory_bytes());
}

}  // namespace rq
