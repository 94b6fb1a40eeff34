// The multifactor priority of a job in one partition.
#pragma once

#include "slurm/accounting.hpp"
#include "slurm/answers.hpp"
#include "slurm/select/demand.hpp"

namespace rq::slurm {

class Multifactor {
 public:
  Multifactor(const Config& config, const Accounting& accounting);

  /// Those that do not change while it waits.
  Factors fixed_factors(const Demand& demand, const Partition& partition,
                        const Association& association, const Qos& qos, Time limit) const;
  /// Sets the other two, and the total.
  void bring_up_to_date(Factors& factors, Time age, double fair_share) const;

 private:
  double size_of(const Demand& demand, Time limit) const;

  const PrioritySettings* settings_;
  double nodes_;
  double cpus_ = 0;
  Amount highest_partition_ = 1;
  Amount highest_qos_ = 1;
  Amount highest_association_ = 1;
};

}  // namespace rq::slurm
