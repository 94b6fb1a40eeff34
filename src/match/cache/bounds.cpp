#include "match/cache/bounds.hpp"

namespace rq {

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
