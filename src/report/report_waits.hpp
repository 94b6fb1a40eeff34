// The parts of a replay's report that say how far to trust it, who waited and why.
#pragma once

#include "report/chart.hpp"
#include "report/report_page.hpp"
#include "site/results.hpp"

namespace rq {

/// Each adds nothing if the replay has nothing to show there.
void add_recorded_section(ReportPage& page, const Replayed& result, Period period);
void add_groups_section(ReportPage& page, const Replayed& result);
void add_causes_section(ReportPage& page, const Replayed& result, Period period);

}  // namespace rq
