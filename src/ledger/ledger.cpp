#include "ledger/ledger.hpp"

namespace rq {

Ledger::Ledger(const Tree& tree, std::span<const FilterRule> rules, bool keeps_weights, Time now)
    : tree_(tree),
      now_(now),
      keeps_weights_(keeps_weights),
      holds_(tree),
      filters_(tree, rules),
      weights_(tree) {}

std::vector<JobId> Ledger::advance_to(Time t) {
  std::vector<JobId> ended;
  const auto& ends = timetable().ends();
  while (!ends.empty() && ends.begin()->first <= t) {
    ended.push_back(ends.begin()->second);
    erase(ended.back());
  }
  for (; !starts_.empty() && starts_.begin()->first <= t; starts_.erase(starts_.begin())) {
    const Placement& placement = find(starts_.begin()->second)->placement;
    filters_.count(placement, 1);
    if (changes_) changes_->add(tree_, placement);
  }
  for (Gaps& gaps : gaps_) gaps.advance_to(t);
  now_ = t;
  return ended;
}

const Booking& Ledger::book(JobId id, Booking booking) {
  if (open_transactions_ > 0) undo_.push_back({id, std::nullopt});
  const Booking& booked = insert(id, std::move(booking));
  weigh(booked.placement, true);
  return booked;
}

void Ledger::weigh(const Placement& placement, bool is_booked) {
  if (!keeps_weights_) return;
  weights_.weigh(placement, is_booked, filters_,
                 open_transactions_ > 0 ? &weight_changes_ : nullptr);
}

void Ledger::restore_weights(std::size_t mark) {
  for (; weight_changes_.size() > mark; weight_changes_.pop_back()) {
    weights_.set(weight_changes_.back().branch, weight_changes_.back().before);
  }
}

void Ledger::release(JobId id) {
  Booking released = erase(id);
  if (open_transactions_ > 0) undo_.push_back({id, std::move(released)});
}

void Ledger::amend(JobId id, Booking booking) {
  release(id);
  insert(id, std::move(booking));
}

const Booking* Ledger::find(JobId id) const {
  const auto found = bookings_.find(id);
  return found == bookings_.end() ? nullptr : &found->second;
}

void Ledger::set_down(VertexId v, bool down) {
  holds_.set_down(v, down);
  if (!down) releases_.add(tree_, v);
  if (changes_) changes_->add(tree_, v);
}

void Ledger::retire(VertexId node, const Placement& whole) {
  set_down(node, true);
  holds_.retire(tree_.place_of(node));
  filters_.retire(whole);
}

const Timetable& Ledger::timetable() const {
  return timetable_ ? *timetable_ : timetable_.emplace(tree_, bookings_);
}

const JobsByNode& Ledger::jobs_by_node() const {
  if (!jobs_by_node_) {
    JobsByNode jobs(tree_);
    for (const auto& [id, booking] : bookings_) jobs.add(id, booking.placement);
    jobs_by_node_.emplace(std::move(jobs));
  }
  return *jobs_by_node_;
}

const Gaps& Ledger::gaps(TypeId type) const {
  const auto known = std::ranges::find(gaps_, type, &Gaps::type);
  if (known != gaps_.end()) return *known;
  Gaps gaps(tree_, type, now_);
  Holds so_far(tree_);
  for (const auto& [id, booking] : bookings_) {
    gaps.count(so_far, booking, -1);
    so_far.add(booking.placement, booking.window);
  }
  return gaps_.emplace_back(std::move(gaps));
}

const Booking& Ledger::insert(JobId id, Booking booking) {
  for (Gaps& gaps : gaps_) gaps.count(holds_, booking, -1);
  holds_.add(booking.placement, booking.window);
  if (booking.window.start <= now_) {
    filters_.count(booking.placement, 1);
  } else {
    starts_.emplace(booking.window.start, id);
  }
  if (timetable_) timetable_->add(id, booking);
  if (jobs_by_node_) jobs_by_node_->add(id, booking.placement);
  if (observer_ != nullptr) observer_->notice(id, booking, 1);
  if (changes_) changes_->add(tree_, booking.placement);
  return bookings_.emplace(id, std::move(booking)).first->second;
}

Booking Ledger::erase(JobId id) {
  Booking booking = std::move(bookings_.extract(id).mapped());
  holds_.remove(booking.placement, booking.window);
  for (Gaps& gaps : gaps_) gaps.count(holds_, booking, 1);
  if (booking.window.start <= now_) {
    filters_.count(booking.placement, -1);
  } else {
    starts_.erase({booking.window.start, id});
  }
  if (timetable_) timetable_->remove(id, booking);
  if (jobs_by_node_) jobs_by_node_->remove(id, booking.placement);
  if (observer_ != nullptr) observer_->notice(id, booking, -1);
  releases_.add(tree_, booking.placement);
  if (changes_) changes_->add(tree_, booking.placement);
  return booking;
}

Ledger::Transaction::Transaction(Ledger& ledger)
    : ledger_(ledger),
      undo_size_(ledger.undo_.size()),
      weight_changes_size_(ledger.weight_changes_.size()),
      releases_mark_(ledger.releases_.open_trial()) {
  if (ledger.changes_) changes_mark_ = ledger.changes_->open_trial();
  ++ledger.open_transactions_;
}

Ledger::Transaction::~Transaction() {
  std::vector<Undo>& undo = ledger_.undo_;
  for (; !committed_ && undo.size() > undo_size_; undo.pop_back()) {
    if (ledger_.find(undo.back().id) != nullptr) ledger_.erase(undo.back().id);
    if (undo.back().booking) ledger_.insert(undo.back().id, std::move(*undo.back().booking));
  }
  if (!committed_) ledger_.restore_weights(weight_changes_size_);
  if (!committed_) ledger_.releases_.hide_since(releases_mark_);
  if (!committed_ && changes_mark_) ledger_.changes_->hide_since(*changes_mark_);
  if (--ledger_.open_transactions_ == 0) {
    undo.clear();
    ledger_.weight_changes_.clear();
  }
}

}  // namespace rq
