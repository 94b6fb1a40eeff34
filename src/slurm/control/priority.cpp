#include "slurm/control/priority.hpp"

namespace rq::slurm {
namespace {

double weighted(Amount weight, Amount value, Amount whole) {
  return static_cast<double>(weight) * (static_cast<double>(value) / static_cast<double>(whole));
}

}  // namespace

Multifactor::Multifactor(const Config& config, const Accounting& accounting)
    : settings_(&config.priority), nodes_(static_cast<double>(config.nodes.size())) {
  const auto raise = [](Amount& highest, bool scales, Amount value) {
    if (scales) highest = std::max(highest, value);
  };
  for (const Node& node : config.nodes) cpus_ += static_cast<double>(node.cpus());
  for (const Partition& partition : config.partitions) {
    raise(highest_partition_, settings_->scales_partition, partition.job_factor);
  }
  for (const Qos& qos : accounting.qos) raise(highest_qos_, settings_->scales_qos, qos.priority);
  for (const Association& association : accounting.associations) {
    raise(highest_association_, settings_->scales_association, association.priority);
  }
}

double Multifactor::size_of(const Demand& demand, Time limit) const {
  const double nodes = static_cast<double>(demand.asked_min_nodes) / nodes_;
  const double cpus = static_cast<double>(demand.cpus) / cpus_;
  const double size =
      settings_->size_is_relative_to_time
          ? std::max(nodes, cpus) / static_cast<double>(divide_rounding_up(limit, kMinute))
          : (nodes + cpus) / 2;
  return std::clamp(settings_->favors_small ? 1 - size : size, 0.0, 1.0);
}

Factors Multifactor::fixed_factors(const Demand& demand, const Partition& partition,
                                   const Association& association, const Qos& qos,
                                   Time limit) const {
  if (!settings_->is_multifactor) return {};
  Factors factors{
      .association = weighted(settings_->association, association.priority, highest_association_),
      .job_size = static_cast<double>(settings_->job_size) * size_of(demand, limit),
      .partition = weighted(settings_->partition, partition.job_factor, highest_partition_),
      .qos = weighted(settings_->qos, qos.priority, highest_qos_)};
  for (const auto& [resource, weight] : settings_->tres) {
    const Amount whole = settings_->scales_tres ? amount_in(partition.total, resource) : 1;
    if (whole > 0) factors.tres += weight * weighted(1, amount_in(demand.tres, resource), whole);
  }
  return factors;
}

void Multifactor::bring_up_to_date(Factors& factors, Time age, double fair_share) const {
  if (settings_->is_multifactor) {
    const Time most = std::max<Time>(settings_->max_age, 1);
    factors.age = weighted(settings_->age, std::clamp<Time>(age, 0, most), most);
    factors.fair_share = static_cast<double>(settings_->fair_share) * fair_share;
  }
  // Under priority/basic, only nice sets jobs apart.
  const double base = settings_->is_multifactor ? 0 : kMaxCount / 2.0;
  const double sum = base + factors.age + factors.association + factors.fair_share +
                     factors.job_size + factors.partition + factors.qos + factors.tres -
                     static_cast<double>(factors.nice);
  factors.total = static_cast<Amount>(std::clamp<double>(sum, 1, kMaxCount));
}

}  // namespace rq::slurm
