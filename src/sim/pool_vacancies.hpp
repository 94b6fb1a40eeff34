// The workers of a pool that have a free slot, and the rule that picks one of them.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <tuple>
#include <vector>

#include "sched/scenario_spec.hpp"

namespace rq {

class Vacancies {
 public:
  struct Load {
    /// What its tasks want, over its cap.
    double share = 0;
    std::size_t tasks = 0;
    bool is_full = false;
  };
  /// Empty if any worker will do.
  using Suits = std::function<bool(std::uint32_t worker)>;

  virtual ~Vacancies() = default;

  /// Empty if none that has a free slot suits.
  virtual std::optional<std::uint32_t> pick(const Suits& suits) = 0;
  /// To be called whenever a worker's tasks change. Only the last that was picked may fill up.
  virtual void update(std::uint32_t worker, Load load) = 0;
};

class RandomVacancies final : public Vacancies {
 public:
  RandomVacancies(std::size_t workers, std::uint64_t seed)
      : open_(workers), is_full_(workers), random_(seed) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  std::optional<std::uint32_t> pick(const Suits& suits) override {
    const auto end = suits ? std::partition(open_.begin(), open_.end(), suits) : open_.end();
    if (end == open_.begin()) return std::nullopt;
    // The standard fixes the generator's numbers, but not what a distribution makes of them.
    picked_ = random_() % (end - open_.begin());
    return open_[picked_];
  }

  void update(std::uint32_t worker, Load load) override {
    if (load.is_full == is_full_[worker]) return;
    is_full_[worker] = load.is_full;
    if (load.is_full) {
      open_[picked_] = open_.back();
      open_.pop_back();
    } else {
      open_.push_back(worker);
    }
  }

 private:
  std::vector<std::uint32_t> open_;
  std::vector<bool> is_full_;
  std::size_t picked_ = 0;
  std::mt19937_64 random_;
};

/// Ties go to the fewest tasks, and then to the first worker.
class LeastLoadedVacancies final : public Vacancies {
 public:
  explicit LeastLoadedVacancies(std::size_t workers) {
    for (std::uint32_t worker = 0; worker < workers; ++worker) {
      open_.insert(open_.end(), ranks_.emplace_back(0, 0, worker));
    }
  }

  std::optional<std::uint32_t> pick(const Suits& suits) override {
    for (const auto& [share, tasks, worker] : open_) {
      if (!suits || suits(worker)) return worker;
    }
    return std::nullopt;
  }

  void update(std::uint32_t worker, Load load) override {
    open_.erase(ranks_[worker]);
    ranks_[worker] = {load.share, load.tasks, worker};
    if (!load.is_full) open_.insert(ranks_[worker]);
  }

 private:
  using Rank = std::tuple<double, std::size_t, std::uint32_t>;

  std::vector<Rank> ranks_;
  std::set<Rank> open_;
};

/// All the workers start idle.
inline std::unique_ptr<Vacancies> make_vacancies(Dispatch dispatch, std::size_t workers,
                                                 std::uint64_t seed) {
  if (dispatch == Dispatch::kRandom) return std::make_unique<RandomVacancies>(workers, seed);
  return std::make_unique<LeastLoadedVacancies>(workers);
}

}  // namespace rq
