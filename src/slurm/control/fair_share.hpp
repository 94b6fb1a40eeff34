// Usage that decays, and the factor that each association has from it: by Fair Tree, or classic.
#pragma once

#include "slurm/accounting.hpp"
#include "slurm/config.hpp"
#include "slurm/control/share_tree.hpp"

namespace rq::slurm {

class FairShare {
 public:
  struct Meter {
    double usage;
    double rate;
    Time read_at;
  };

  FairShare(const PrioritySettings& settings, const Accounting& accounting, Time now)
      : settings_(&settings) {
    review(accounting, now);
  }

  /// From now on it uses so much more a second. It must have been reviewed.
  void add_rate(std::size_t association, double billing, Time now);
  /// Notes the usage that the factors go by from now on, and takes in the associations that were
  /// added.
  void review(const Accounting& accounting, Time now);
  /// From 0 to 1, as of the last review.
  double factor(std::size_t association) const;
  std::size_t size() const { return factors_.size(); }

  const std::vector<Meter>& meters() const { return meters_; }
  std::vector<double> factors() const;
  /// Throws unless each has one for every association that it knows.
  void resume(std::vector<Meter> meters, std::vector<double> factors);

 private:
  void bring_up_to_date(Meter& meter, Time now);

  const PrioritySettings* settings_;
  std::vector<Meter> meters_;
  /// The last span of time that a meter decayed over, and the part of its usage that it lost. In a
  /// review most have the same.
  double last_elapsed_ = 0;
  double last_lost_ = 0;
  Time reviewed_at_ = 0;
  /// As of the last review.
  std::vector<double> usage_;
  /// The tree and the factors follow `usage_` only when a factor is asked for.
  mutable bool is_stale_ = false;
  mutable ShareTree tree_;
  mutable std::vector<double> factors_;
};

}  // namespace rq::slurm
