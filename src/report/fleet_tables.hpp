// What a replay's node groups did, as the terminal, JSON and the report show it.
#pragma once

#include "io/json_writer.hpp"
#include "report/report_page.hpp"
#include "site/results.hpp"

namespace rq {

/// Each of these is for a run that has a fleet. A table is without rows if it has nothing to say.
TextTable node_groups_table(const Replayed& result);
TextTable over_time_table(const Replayed& result);
/// Why nodes that were little used stayed.
std::vector<std::string> kept_notes(const Replayed& result);
void write_fleet(JsonWriter& json, const Replayed& result);
void add_fleet_section(ReportPage& page, const Replayed& result);

}  // namespace rq
