// For each node, a time before which it has no room for a plan. That stays true until something is
// released there, so a job that is planned again and again looks only at the nodes that have
// changed.
#pragma once

#include "ledger/ledger.hpp"

namespace rq {

class KnownOpenings {
 public:
  /// Forgets what may not hold for the starts from `from` on, and that duration.
  void prepare(const Ledger& ledger, Time from, Time duration) {
    const Time length = length_of(duration);
    const auto forget = [&](const BranchChange& release) {
      for (const unsigned bit : Bits{release.upper == kNone ? 0 : release.branches}) {
        of(release.upper, bit) = 0;
      }
    };
    if (times_.empty() || from < from_ || length < length_ ||
        !ledger.releases().read_from(log_position_, forget)) {
      times_.assign(std::size_t{64} * ledger.tree().upper_word_count(), 0);
    }
    from_ = from;
    length_ = length;
    log_position_ = ledger.releases().position();
  }

  Time& of(std::uint32_t upper, unsigned bit) { return times_[std::size_t{64} * upper + bit]; }

  /// The node has no room for the starts from `t` up to `opening`.
  void note(std::uint32_t upper, unsigned bit, Time t, Time opening) {
    Time& known = of(upper, bit);
    if (t <= std::max(known, from_)) known = std::max(known, opening);
  }

  std::size_t bytes() const { return times_.size() * sizeof(Time); }

 private:
  std::vector<Time> times_;
  Time from_ = 0;
  Time length_ = 0;
  std::uint64_t log_position_ = 0;
};

}  // namespace rq
