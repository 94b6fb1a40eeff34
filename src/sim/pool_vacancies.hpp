#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "sched/scenario_spec.hpp"

namespace rq {

/// The workers of a pool that have a free slot, and the rule that picks one of them.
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

/// All the workers start idle.
std::unique_ptr<Vacancies> make_vacancies(Dispatch dispatch, std::size_t workers,
                                          std::uint64_t seed);

}  // namespace rq
