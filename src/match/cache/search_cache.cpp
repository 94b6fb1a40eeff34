#include "match/cache/search_cache.hpp"

namespace rq {

Mask* SearchCache::prepare(const Ledger& ledger, Window window, bool draws) {
  // As in Ledger::cache_key, the duration matters only among reservations.
  const Time end = ledger.has_reservations() ? window.end : window.start + 1;
  const auto is_shorter = [&](Time known) { return end < known && ledger.has_reservations(); };
  const ChangeLog& releases = ledger.releases();
  if (draws && releases.has_changed_since(vertices_->log_position)) *vertices_ = {};
  if (releases.has_changed_since(log_position_) || is_shorter(end_)) {
    has_failed_ = false;
    if (draws) own_failures_ = {};
  }

  Failures& known = ledger.has_reservations() ? own_failures_ : vertices_->failures;
  const auto reopen = [&](const BranchChange& release) {
    if (release.upper != kNone) known.branches[release.upper] &= ~release.branches;
  };
  if (known.branches.empty() || is_shorter(known.end) ||
      !releases.read_from(known.log_position, reopen)) {
    known.branches.assign(ledger.tree().upper_word_count() + 1, 0);
  }
  known.end = end_ = end;
  known.log_position = vertices_->log_position = log_position_ = releases.position();
  return known.branches.data();
}

Time SearchCache::earliest_start(const Ledger& ledger, Time duration) {
  if (ledger.releases().has_changed_since(starts_log_position_)) earliest_starts_.clear();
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
  std::size_t shared = vertices_->failures.branches.size() * sizeof(Mask);
  for (const std::optional<Bounds>& bounds : vertices_->bounds) {
    shared += bounds ? bounds->bytes() : 0;
  }
  return shared / vertices_.use_count() + own_failures_.branches.size() * sizeof(Mask) +
         counts_.bytes() + openings_.bytes();
}

Frontier& Bounds::learning(const EquivalenceClasses& classes, const Ledger& ledger, Window window,
                           bool by_load) {
  const ChangeLog& log = lasting_ == Lasting::kUntilRelease ? ledger.releases() : ledger.changes();
  window = ledger.cache_key(window);
  const auto reopen = [&](const BranchChange& change) { learning_->reopen(change, by_load); };
  if (!learning_) {
    learning_.emplace(classes, families_);
  } else if (!holds_for(window) || !log.read_from(log_position_, reopen)) {
    learning_->forget();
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
