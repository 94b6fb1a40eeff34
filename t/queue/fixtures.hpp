#pragma once

#include <array>
#include <cstdlib>
#include <random>
#include <string>

#include "base/numbers.hpp"
#include "engine/engine.hpp"
#include "sim/event_loop.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"

namespace rq::test {

/// The same numbers from a seed whatever the standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}
  std::int64_t from(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(bits_() % (most - least + 1));
  }
  bool one_in(int n) { return from(1, n) == 1; }

 private:
  std::mt19937_64 bits_;
};

inline Graph machine_in(const std::string& path) {
  Warnings warnings;
  return load_graph(read_input(path, 1 << 20), "", {}, warnings);
}

/// 3 nodes of 5.
inline const Graph& fifteen_cores() {
  static const Graph graph = machine_in("data/queues/15-cpus.graphml");
  return graph;
}

inline Request cores_on_nodes(Amount nodes, Amount cores) {
  const Entry slot{.type = "slot", .label = "s", .with = {{"core", Count(cores)}}};
  return {"test", {{.type = "node", .count = Count(nodes), .with = {slot}}}};
}

inline Request cores_anywhere(Amount cores) {
  return {"test", {{.type = "core", .count = Count(cores), .exclusive = true}}};
}

inline QueueConfig config_of(const std::string& text) { return parse_queue_file({"q.yaml", text}); }

/// Handles all that happens up to and at that time.
inline void run_until(Scheduler& scheduler, Time t) {
  SchedulerEvents events(scheduler);
  run_events(std::array<EventSource*, 1>{&events}, static_cast<double>(t));
}

/// RQ_SEEDS asks for a longer run.
inline int seed_count() {
  const char* const asked = std::getenv("RQ_SEEDS");
  return static_cast<int>(parse_integer(asked == nullptr ? "" : asked).value_or(100));
}

}  // namespace rq::test
