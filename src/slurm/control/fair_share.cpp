#include "slurm/control/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"

namespace rq::slurm {
namespace {

constexpr double kFactorNotKnown = -1;

}  // namespace

void FairShare::bring_up_to_date(Meter& meter, Time now) {
  // A saved meter may say that it was read later.
  if (now <= meter.read_at) return;
  const auto elapsed = static_cast<double>(now - std::exchange(meter.read_at, now));
  if (settings_->half_life == 0) {
    meter.usage += meter.rate * elapsed;
  } else if (meter.usage > 0 || meter.rate > 0) {
    const double decay = std::numbers::ln2 / static_cast<double>(settings_->half_life);
    if (elapsed != last_elapsed_) {
      last_elapsed_ = elapsed;
      last_lost_ = -std::expm1(-decay * elapsed);
    }
    meter.usage += (meter.rate / decay - meter.usage) * last_lost_;
  }
}

void FairShare::add_rate(std::size_t association, double billing, Time now) {
  constexpr double kRoundingError = 1e-6;
  Meter& meter = meters_[association];
  bring_up_to_date(meter, now);
  meter.rate = meter.rate + billing < kRoundingError ? 0 : meter.rate + billing;
}

void FairShare::resume(std::vector<Meter> meters, std::vector<double> factors) {
  // Beyond any real usage, and far enough from infinity for sums to stay numbers.
  constexpr double kMostUsage = 1e100;
  const auto is_sound = [](const Meter& meter) {
    return std::min(meter.usage, meter.rate) >= 0 &&
           std::max(meter.usage, meter.rate) < kMostUsage && meter.read_at >= 0 &&
           meter.read_at <= kForever;
  };
  const auto is_factor = [](double factor) { return factor >= 0 && factor <= 1; };
  if (meters.size() != meters_.size() || factors.size() != factors_.size() ||
      !std::ranges::all_of(meters, is_sound) || !std::ranges::all_of(factors, is_factor)) {
    throw Error("its usage is not that of its associations");
  }
  meters_ = std::move(meters);
  factors_ = std::move(factors);
  is_stale_ = false;
  usage_.clear();
}

void FairShare::review(const Accounting& accounting, Time now) {
  for (std::size_t i = meters_.size(); i < accounting.associations.size(); ++i) {
    meters_.push_back({accounting.associations[i].usage, 0, now});
    tree_.add(accounting.associations[i]);
  }
  factors_.resize(meters_.size());
  if (settings_->fair_share == 0) return;
  // Within one instant, only those that were added have a usage that is not yet known.
  const std::size_t known = std::exchange(reviewed_at_, now) == now ? usage_.size() : 0;
  usage_.resize(meters_.size());
  for (std::size_t i = known; i < meters_.size(); ++i) {
    bring_up_to_date(meters_[i], now);
    usage_[i] = meters_[i].usage;
  }
  is_stale_ = true;
}

double FairShare::factor(std::size_t association) const {
  if (std::exchange(is_stale_, false)) {
    tree_.set_usage(usage_);
    std::ranges::fill(factors_, kFactorNotKnown);
  }
  double& value = factors_[association];
  if (value == kFactorNotKnown) {
    value = settings_->is_fair_tree
                ? tree_.fair_tree(association)
                : tree_.classic(association, static_cast<double>(settings_->dampening));
  }
  return value;
}

std::vector<double> FairShare::factors() const {
  std::vector<double> all(size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = factor(i);
  return all;
}

}  // namespace rq::slurm
