#include "slurm/control/fair_share.hpp"

#include <cmath>
#include <numbers>

#include "base/error.hpp"

namespace rq::slurm {
namespace {

/// The tree as fair share sees it: an account whose shares are `parent` is passed over, and those
/// below it count as siblings of its own.
class ShareTree {
 public:
  /// `usage` is each one's own.
  ShareTree(const Accounting& accounting, std::vector<double> usage)
      : all_(accounting.associations), usage_(std::move(usage)) {
    for (std::size_t i = all_.size() - 1; i > 0; --i) usage_[all_[i].parent] += usage_[i];
    for (std::size_t i = 1; i < all_.size(); ++i) {
      const std::size_t parent = all_[i].parent;
      above_[i] = all_[parent].shares || parent == Accounting::kRoot ? parent : above_[parent];
      shares_below_[above_[i]] += static_cast<double>(all_[i].shares.value_or(0));
      if (all_[i].shares || is_user(i)) below_[above_[i]].push_back(i);
      users_ += is_user(i) ? 1 : 0;
    }
  }

  /// Each user's rank in a walk that goes first to whoever is furthest below their share.
  std::vector<double> fair_tree() {
    rank_ = unranked_ = users_;
    rank_among(below_[Accounting::kRoot], false);
    return std::move(factors_);
  }

  /// 2^(-usage / shares), where the usage is drawn towards that of the parent.
  std::vector<double> classic(double dampening) {
    std::vector<double> shares(all_.size(), 1);
    std::vector<double> effective(all_.size(), 1);
    for (std::size_t i = 1; i < all_.size(); ++i) {
      const std::size_t above = above_[i];
      const double part = all_[i].shares ? share_of(i) : 1;
      const double own = usage_[0] > 0 ? usage_[i] / usage_[0] : 0;
      shares[i] = shares[above] * part;
      effective[i] = above == Accounting::kRoot ? own : own + (effective[above] - own) * part;
      factors_[i] = shares[i] > 0 ? std::exp2(-effective[i] / shares[i] / dampening) : 0;
    }
    return std::move(factors_);
  }

 private:
  bool is_user(std::size_t i) const { return !all_[i].user.empty(); }
  double share_of(std::size_t i) const {
    const auto shares = static_cast<double>(all_[i].shares.value_or(0));
    return shares > 0 ? shares / shares_below_[above_[i]] : 0;
  }
  double level_fs(std::size_t i) const {
    if (all_[i].shares == 0) return 0;
    if (!all_[i].shares || usage_[i] == 0) return std::numeric_limits<double>::infinity();
    return share_of(i) * usage_[above_[i]] / usage_[i];
  }

  /// Those that tie share a rank, and the children of accounts that tie are ranked together.
  void rank_among(std::vector<std::size_t> siblings, bool first_is_tied) {
    for (const std::size_t i : siblings) levels_[i] = level_fs(i);
    std::ranges::stable_sort(siblings, [&](std::size_t a, std::size_t b) {
      return levels_[a] != levels_[b] ? levels_[a] > levels_[b] : is_user(a) && !is_user(b);
    });
    for (std::size_t at = 0; at < siblings.size();) {
      const std::size_t i = siblings[at];
      const bool is_tied = at == 0 ? first_is_tied : levels_[siblings[at - 1]] == levels_[i];
      if (is_user(i)) {
        if (!is_tied) rank_ = unranked_;
        factors_[i] = rank_ / users_;
        --unranked_;
        ++at;
        continue;
      }
      std::vector<std::size_t> children;
      for (; at < siblings.size() && levels_[siblings[at]] == levels_[i]; ++at) {
        std::ranges::copy(below_[siblings[at]], std::back_inserter(children));
      }
      rank_among(std::move(children), is_tied);
    }
  }

  const std::vector<Association>& all_;
  /// With that of those below.
  std::vector<double> usage_;
  std::vector<std::size_t> above_ = std::vector<std::size_t>(all_.size());
  std::vector<std::vector<std::size_t>> below_{all_.size()};
  std::vector<double> shares_below_ = std::vector<double>(all_.size());
  std::vector<double> levels_ = std::vector<double>(all_.size());
  std::vector<double> factors_ = std::vector<double>(all_.size());
  double users_ = 0;
  double rank_ = 0;
  double unranked_ = 0;
};

}  // namespace

void FairShare::bring_up_to_date(Meter& meter, Time now) const {
  // A saved meter may say that it was read later.
  if (now <= meter.read_at) return;
  const auto elapsed = static_cast<double>(now - std::exchange(meter.read_at, now));
  if (settings_->half_life == 0) {
    meter.usage += meter.rate * elapsed;
  } else if (meter.usage > 0 || meter.rate > 0) {
    const double decay = std::numbers::ln2 / static_cast<double>(settings_->half_life);
    const double lost = -std::expm1(-decay * elapsed);
    meter.usage += (meter.rate / decay - meter.usage) * lost;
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
}

void FairShare::review(const Accounting& accounting, Time now) {
  for (std::size_t i = meters_.size(); i < accounting.associations.size(); ++i) {
    meters_.push_back({accounting.associations[i].usage, 0, now});
  }
  factors_.resize(meters_.size());
  if (settings_->fair_share == 0) return;
  std::vector<double> usage;
  for (Meter& meter : meters_) {
    bring_up_to_date(meter, now);
    usage.push_back(meter.usage);
  }
  ShareTree tree(accounting, std::move(usage));
  factors_ = settings_->is_fair_tree ? tree.fair_tree()
                                     : tree.classic(static_cast<double>(settings_->dampening));
}

}  // namespace rq::slurm
