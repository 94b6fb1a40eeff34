#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/text_table.hpp"
#include "sim/compare.hpp"

// What the terminal and the reports both show, as plain text.
namespace rq {

/// A row for each figure, and a column for all jobs, for any record of them and, if there are
/// several, for each queue.
TextTable figures_table(const Summary& summary, const std::optional<Summary>& recorded);
/// A row for each figure, and a column for each scenario.
TextTable figures_table(std::span<const Compared> scenarios);
/// A row for each queue of each scenario. Without rows if no scenario has several queues.
TextTable queues_table(std::span<const Compared> scenarios);
/// The first `most` of a run's memory overruns. Without rows if there is none.
TextTable overruns_table(const Trace& trace, const ScenarioRun& run, std::size_t most);

/// The mean, and the deviation if that shows.
std::string spread_text(Figure::Unit unit, const Spread& spread);

/// A line for each thing that bears on scheduling and is not replayed.
std::vector<std::string> ignored_notes(std::span<const Remark> remarks);
/// The same, each once, with the scenarios that it is true of unless that is all.
std::vector<std::string> ignored_notes(std::span<const Compared> scenarios);
/// How many jobs were read and how, which rows were left out, and the window.
std::vector<std::string> trace_notes(const Trace& trace);
/// What the "±" of a comparison means, or "" if it has none.
std::string seeds_note(std::span<const Compared> scenarios);

}  // namespace rq
