// Who waited and why, and how far a replay is from the record, as the terminal and the reports both
// show them.
#pragma once

#include "report/summary_tables.hpp"

namespace rq {

/// A row for each group. `recorded` may be null.
TextTable breakdown_table(const Breakdown& breakdown, const Breakdown* recorded);
/// A row for each group of each scenario, in the breakdown with that index.
TextTable breakdown_table(std::span<const Compared> scenarios, std::size_t index);

/// Those that anything waited for, the greatest first.
std::vector<CauseTotal> ranked_causes(const Metrics& metrics);
/// Both are without rows if no job waited, or the causes were not asked for.
TextTable causes_table(const Metrics& metrics);
TextTable causes_table(std::span<const Compared> scenarios);

/// Which jobs the recorded figures cover.
std::string recorded_note(const Trace& trace, const Summary& recorded);
std::string agreement_note(const Agreement& agreement);
std::vector<std::string> agreement_notes(std::span<const Compared> scenarios);

}  // namespace rq
