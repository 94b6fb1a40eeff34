// Usage that decays, and the factor that each association has from it: by Fair Tree, or classic.
#pragma once

#include "slurm/accounting.hpp"
#include "slurm/config.hpp"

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
  /// Works the factors out anew, and takes in the associations that were added.
  void review(const Accounting& accounting, Time now);
  /// From 0 to 1, as of the last review.
  double factor(std::size_t association) const { return factors_[association]; }
  std::size_t size() const { return factors_.size(); }

  const std::vector<Meter>& meters() const { return meters_; }
  const std::vector<double>& factors() const { return factors_; }
  /// Throws unless each has one for every association that it knows.
  void resume(std::vector<Meter> meters, std::vector<double> factors);

 private:
  void bring_up_to_date(Meter& meter, Time now) const;

  const PrioritySettings* settings_;
  std::vector<Meter> meters_;
  std::vector<double> factors_;
};

}  // namespace rq::slurm
