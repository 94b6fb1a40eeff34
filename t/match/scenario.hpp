#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "engine/settings.hpp"
#include "t/match/exhaustive.hpp"

namespace rq::model {

/// The same numbers from the same seed with every standard library. The seeds in Model.RareCases
/// keep their meaning only while the generators throw the same dice in the same order.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int between(int least, int most) { return least + engine_() % (most - least + 1); }
  bool percent(int chance) { return between(1, 100) <= chance; }
  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[engine_() % items.size()];
  }
  template <typename Items>
  const typename Items::value_type& pick(const Items& items) {
    return *std::next(items.begin(), engine_() % items.size());
  }

 private:
  std::mt19937_64 engine_;
};

/// What a family of random runs dwells on. Numbers are chances in percent.
struct Theme {
  /// Empty for every policy that ranks by id.
  std::vector<std::string> policies = {};
  int commands = 40;
  int requests = 5;

  // Machines.
  /// The nodes of a kind have the same ids inside, and there are more of them.
  int twins = 25;
  int odd_ids = 30;
  int mixed_sizes = 30;
  int wide = 5;
  int mixed_depths = 0;
  int divisible = 0;
  int other_dominant = 5;
  bool power = false;
  bool tiny = false;

  // Requests.
  int ranges = 25;
  int skipped_levels = 0;
  int several_tops = 8;
  /// `exclusive: false`, `id` and `unit`.
  int refinements = 0;
  int side_by_side = 0;
  /// One or two top entries are given several times over, with small counts.
  bool repeats = false;
  bool flexible = false;
  /// A request comes with several counts of its first entry, which share what is learnt.
  bool varies_counts = false;
  /// The most pod shapes in a request; 0 for other requests.
  int pod_shapes = 0;

  // Commands, besides matches and cancels.
  int upheavals = 12;
  int reservations = 30;
  bool explains = false;
  bool round_trips = false;
  bool transactions = false;
  /// Requests are itemized, and each is also put plainly to an engine made from a snapshot.
  bool itemizes = false;
};

struct Scenario {
  Graph graph;
  Settings settings;
  Ranking ranking;
};

Scenario random_scenario(Dice& dice, const Theme& theme);
/// A copy with a few more vertices.
Graph grown(Dice& dice, const World& world);
/// Modelled on what the machine has, so that it often fits and sometimes just does not.
Request random_request(Dice& dice, const Theme& theme, const World& world);

}  // namespace rq::model
