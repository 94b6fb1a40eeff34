#include "match/cache/search_cache.hpp"

namespace rq {
namespace {

Time length_of(Time duration) { return duration == 0 ? kHorizon : duration; }

}  // namespace

void SearchCache::prepare(const Ledger& ledger, Window window) {
  // With nothing reserved, what is free now stays free, and every duration fares alike.
  const Time end = ledger.has_reservations() ? window.end : window.start + 1;
  const auto released = ledger.releases().since(log_position_);
  if (failed_.empty() || !released || (end < end_ && ledger.has_reservations())) {
    failed_.assign(ledger.tree().upper_word_count() + 1, 0);
    has_failed_ = false;
  } else if (!released->empty()) {
    has_failed_ = false;
    for (const BranchChange& release : *released) {
      if (release.upper != kNone) failed_[release.upper] &= ~release.branches;
    }
  }
  end_ = end;
  log_position_ = ledger.releases().position();
}

Time SearchCache::earliest_start(const Ledger& ledger, Time duration) {
  if (starts_log_position_ != ledger.releases().position()) earliest_starts_.clear();
  starts_log_position_ = ledger.releases().position();
  const auto longer = earliest_starts_.upper_bound(length_of(duration));
  if (longer == earliest_starts_.begin()) return ledger.now();
  return std::max(ledger.now(), std::prev(longer)->second);
}

void SearchCache::note_earliest_start(Time duration, Time start) {
  constexpr std::size_t kMaxDurations = 1024;
  auto next = std::next(earliest_starts_.insert_or_assign(length_of(duration), start).first);
  while (next != earliest_starts_.end() && next->second <= start) {
    next = earliest_starts_.erase(next);
  }
  if (earliest_starts_.size() > kMaxDurations) earliest_starts_.erase(earliest_starts_.begin());
}

std::size_t SearchCache::bytes() const {
  std::size_t bytes = failed_.size() * sizeof(Mask);
  for (const std::optional<Bounds>& bounds : bounds_) bytes += bounds ? bounds->bytes() : 0;
  return bytes;
}

Frontier& Bounds::learning(const EquivalenceClasses& classes, const Ledger& ledger, Window window,
                           bool by_load) {
  const ChangeLog& log = lasting_ == Lasting::kUntilRelease ? ledger.releases() : ledger.changes();
  // With nothing reserved, what is free now stays free, and every window fares alike.
  if (!ledger.has_reservations()) window = {};
  const auto changes = log.since(log_position_);
  if (!learning_) {
    learning_.emplace(classes, families_);
  } else if (!changes || !holds_for(window)) {
    learning_->forget();
  } else if (!changes->empty()) {
    learning_->reopen(*changes, by_load);
  }
  learnt_for_ = window;
  log_position_ = log.position();
  return *learning_;
}

bool Bounds::holds_for(Window window) const {
  if (lasting_ == Lasting::kUntilChangeInOneWindow) return window == learnt_for_;
  return window == Window{} || window.end >= learnt_for_.end;
}

Frontier& Bounds::on_any_machine(const EquivalenceClasses& classes) {
  if (!on_any_machine_) on_any_machine_.emplace(classes, families_);
  return *on_any_machine_;
}

std::size_t Bounds::bytes() const {
  return families_.size() * sizeof(SourceFamily) + (learning_ ? learning_->bytes() : 0) +
         (on_any_machine_ ? on_any_machine_->bytes() : 0);
}

}  // namespace rq
