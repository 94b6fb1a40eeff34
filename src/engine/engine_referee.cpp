// The searches for a request that the machine's referee binds.
#include "engine/machine.hpp"

namespace rq {

std::optional<Placement> Engine::place_refereed(const Query& query, std::optional<Window> window,
                                                std::span<const Place> avoid) {
  Engine& asked = window ? *this : *referee_->emptied(query.request());
  Referee::Ruling ruling =
      asked.referee_->place(query.request(), window.value_or(Window::from(asked.now(), 0)), avoid);
  matcher().effort().gave_up = ruling.gave_up;
  return std::move(ruling.placement);
}

std::optional<Booking> Engine::search_refereed(const Query& query, Window starts, Time duration) {
  bool has_given_up = false;
  for (Time t = starts.start; t < starts.end;) {
    const Window window = Window::from(t, duration);
    std::optional<Placement> placement = place_refereed(query, window);
    matcher().effort().gave_up = has_given_up |= gave_up();
    if (placement) return Booking{window, std::move(*placement)};
    // The timetable is made on first use, which a search for now must not cause.
    if (t + 1 == starts.end) break;
    t = std::min(ledger().timetable().first_end_from(t + 1).value_or(kHorizon),
                 referee_->next_opening(query.request(), t));
  }
  return std::nullopt;
}

bool Engine::fits_emptied(const Query& query) {
  Engine* const emptied = referee_ ? referee_->emptied(query.request()) : nullptr;
  if (emptied == nullptr) return true;
  const Query own(query.request());
  if (emptied->place(own, Window::from(emptied->now(), 0)) || emptied->gave_up()) return true;
  // Other jobs can also help, as where they even out the domains that it must spread over.
  return is_refereed(query) && referee_->place(own.request(), Window::from(now(), 0), {}).placement;
}

Warnings Engine::doubts_about(const Query& query) {
  Warnings doubts = query.request().doubts;
  if (is_refereed(query)) referee_->add_doubts(query.request(), doubts);
  return doubts;
}

}  // namespace rq
