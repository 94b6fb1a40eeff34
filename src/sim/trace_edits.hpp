// A part of a trace, a busier one, and times on its clock.
#pragma once

#include "sim/trace.hpp"

namespace rq {

/// A date such as 2024-03-01 08:00, or a duration such as 2d since the clock's start. It may lie
/// before that start. Throws with the cause alone.
Time time_on_clock(const Trace& trace, std::string_view text);

/// A date if the trace has dates, and otherwise seconds.
std::string time_text(const Trace& trace, Time time);

/// "2024-03" or, without dates, "month 001" for the first 30 days.
std::string month_of(const Trace& trace, Time time);

/// Only the jobs submitted in the window count. Those that the record has running or waiting at its
/// start are put in place, and those that had ended are dropped; without a record, earlier jobs are
/// replayed. Later ones go on arriving. Throws if the window has no job.
void cut_to_window(Trace& trace, Trace::Span window);

/// The jobs from before a trace's window that take part in it.
struct WindowStart {
  std::size_t running = 0;
  std::size_t waiting = 0;
  std::size_t replayed = 0;
};
WindowStart start_of_window(const Trace& trace);

/// Jobs arrive `load` times as fast, from the window's start. What was recorded no longer applies.
void scale_load(Trace& trace, double load);

/// The indexes of the jobs in the order in which they join their queues.
std::vector<std::uint32_t> arrival_order(const Trace& trace);

}  // namespace rq
