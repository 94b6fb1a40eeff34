// What `plan` is asked, and what it answers.
#pragma once

#include "sim/advice.hpp"
#include "sim/targets.hpp"
#include "site/site.hpp"

namespace rq {

struct PlanOrder {
  /// As `--add` takes them. Without any, the node groups or the machine's own kinds of node.
  std::vector<std::string> offers = {};
  /// In place of the site's own queues and groups.
  std::optional<std::string> queue_file = {};
  /// With 0 trials, as many as suit the size of the question.
  SearchOptions search = {};

  /// For a trace.
  ReplayOrder replay = {};
  std::optional<std::string> policy = {};
  std::vector<std::string> targets = {};

  /// For manifests, as `check` takes them. Any one "node", or any value of each other label among
  /// the `losses`, may be lost.
  std::vector<std::string> manifests = {};
  std::vector<std::string> losses = {};
};

/// Without prices, each node or core counts as 1.
enum class Pricing { kUnpriced, kToBuy, kHourly };

struct Planned : Notes {
  /// Empty for manifests.
  std::optional<Trace> trace = {};
  /// As it is; "" if there is none yet.
  std::string machine = {};
  std::vector<Target> targets = {};
  std::vector<std::string> losses = {};
  std::vector<Offering> offers = {};
  Pricing pricing = Pricing::kUnpriced;
  /// If the machine is only a count of cores, which is then the one offer: how many it has, or 0.
  std::optional<Amount> cores = {};
  Advice advice = {};
  /// Why there is no answer.
  std::vector<std::string> obstacles = {};
  /// Of a replay on the machine as it is.
  std::optional<Agreement> agreement = {};
  /// Of a replay on the answer, if the order asks for breakdowns, causes or the run.
  std::optional<ScenarioRun> run = {};
  std::optional<Summary> summary = {};
  bool was_interrupted = false;

  bool has_prices() const { return pricing != Pricing::kUnpriced; }
  /// "161 cores", "12 more nodes of m001 and 1 of g001", "the machine as it is"
  std::string name_of(const Counts& counts) const;
};

}  // namespace rq
