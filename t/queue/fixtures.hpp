#pragma once

#include <random>
#include <string>

#include "engine/engine.hpp"
#include "sched/queue_config.hpp"
#include "site/load.hpp"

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

inline QueueConfig config_of(const std::string& text) { return parse_queue_file({"q.yaml", text}); }

}  // namespace rq::test
