// One attempt to choose among offers: what is still wanted, and the orders in which cons_tres goes
// through the nodes.
#pragma once

#include <functional>

#include "slurm/select/offer.hpp"

namespace rq::slurm {

/// The size of what is to be chosen.
struct Wanted {
  Amount cpus;
  Amount gpus;
  Amount min_nodes;
  Amount nodes;
  Amount max_nodes;
};

/// The sum of some offers.
struct Supply {
  Amount cpus = 0;
  Amount gpus = 0;
  Amount nodes = 0;

  void add(const Offer& offer) {
    cpus += offer.cpus;
    gpus += offer.gpus;
    ++nodes;
  }
};

class Choice {
 public:
  /// The offers are by rising node.
  Choice(std::span<const Offer> offers, const Demand& demand, const Wanted& wanted)
      : offers_(offers), demand_(demand), left_(wanted), taken_cpus_(offers.size()) {}

  std::span<const Offer> offers() const { return offers_; }
  const Wanted& left() const { return left_; }
  bool has(std::size_t i) const { return taken_cpus_[i] > 0; }
  /// Takes no more of the offer than leaves a core for each node that is still needed.
  void take(std::size_t i);
  /// Takes it unless it has it or may take no more. Returns whether there is any point in going on.
  bool take_if_open(std::size_t i) {
    if (!is_over() && !has(i)) take(i);
    return !is_over();
  }

  void give_up() { left_.cpus = kUnbounded; }

  /// It has all that it would like, or all that it may have.
  bool is_over() const { return left_.max_nodes <= 0 || (left_.nodes <= 0 && is_enough()); }
  bool is_enough() const { return would_do({}); }
  bool would_do(const Supply& more) const {
    return more.cpus >= left_.cpus && more.gpus >= left_.gpus && more.nodes >= left_.min_nodes;
  }
  std::vector<Offer> taken() const;

 private:
  std::span<const Offer> offers_;
  const Demand& demand_;
  Wanted left_;
  std::vector<Amount> taken_cpus_;
};

// Each goes on from the nodes that the job must have.

/// Best fit over runs of neighbouring nodes. With `is_contiguous`, only one run.
void choose_neighbours(Choice& choice, bool is_contiguous);
/// As few and as near leaf switches as it can find.
void choose_by_switches(Choice& choice, const Config& config);
/// The same under cons_res.
void choose_by_best_fit(Choice& choice, const Config& config);
/// By weight, and then by `before` or else in order.
void choose_in_order(Choice& choice, const std::function<bool(const Offer&, const Offer&)>& before);

}  // namespace rq::slurm
