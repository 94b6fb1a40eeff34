// The search for the cheapest machine that passes a test. More nodes can make a schedule worse, so
// bisection only finds a start: cheaper machines are then tried, all of them if there is time.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <span>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {

/// How many of each offer to add. Below 0, how many to take away.
using Counts = std::vector<Amount>;

/// Something to buy.
struct Offering {
  std::string name;
  /// Of one; above 0.
  double price = 1;
  Amount least = 0;
  Amount most = 0;
};

/// A machine, and how it did.
struct Candidate {
  Counts counts = {};
  double price = 0;
  bool passes = false;
  /// One for each target. Empty if it was stopped early.
  std::vector<double> figures = {};
  /// What it failed at.
  std::string fault = {};
  /// The rules that could not be judged.
  Warnings doubts = {};
};

/// How a machine is to be tried.
struct Probe {
  Counts counts;
  /// Even once it has failed.
  bool runs_to_end = false;
  double load = 1;
};

struct SearchOptions {
  std::optional<double> budget = {};
  /// How many machines to try, beyond which only the first bisection goes on.
  std::size_t trials = 0;
  /// 0 for as many as there are processors. The result does not depend on it.
  std::size_t threads = 0;
  const std::atomic<bool>* interrupted = nullptr;
  /// Called on the caller's thread with the trials so far, and the best, which may be null.
  std::function<void(std::size_t trials, const Candidate* best)> progress = {};

  bool is_interrupted() const { return interrupted != nullptr && interrupted->load(); }
};

class PurchaseSearch {
 public:
  /// Fills in all but counts and price. It is called on several threads at once.
  using Judge = std::function<Candidate(const Probe&)>;

  PurchaseSearch(std::vector<Offering> offers, Judge judge, SearchOptions options);

  /// Among the machines from `least` to `most`. Returns whether every cheaper one was tried.
  bool find_cheapest(Counts least, Counts most);
  /// Of the last search. Null if none passed.
  const Candidate* best() const { return best_; }
  /// Any that an interruption cut short is left out.
  std::vector<Candidate> run(std::span<const Probe> probes);
  /// The same for those that have not been tried, or not to the end, and they are remembered.
  void try_all(std::span<const Counts> machines, bool to_end = false);
  const std::map<Counts, Candidate>& tried() const { return tried_; }

  double price_of(const Counts& counts) const;
  /// By price, then by the number of nodes, and then by the earlier offers.
  bool is_cheaper(const Counts& a, const Counts& b) const;
  /// So much of the way from one to the other, which may be more than all.
  static Counts between(const Counts& from, const Counts& to, double share);

 private:
  /// Within the bounds and the budget, and cheaper than the best.
  bool would_do(const Counts& counts) const;
  std::size_t trials_left() const;
  /// Tries those that would do. Returns whether one passed.
  bool improve(std::vector<Counts> machines);
  void climb();
  void bisect();
  bool trade();
  /// All that would do and are untried, or nothing if those are more than the trials left.
  std::optional<std::vector<Counts>> all_untried() const;
  std::vector<Counts> scatter();

  std::vector<Offering> offers_;
  Judge judge_;
  SearchOptions options_;
  Counts least_;
  Counts most_;
  std::map<Counts, Candidate> tried_;
  const Candidate* best_ = nullptr;
  std::size_t runs_ = 0;
  /// The same machines on every run.
  std::mt19937_64 random_{1};
};

}  // namespace rq
