#pragma once

#include "t/match/model.hpp"

namespace rq::model {

/// For entries side by side, where the manual does not say which placement is given. Throws unless
/// there is a job exactly when some disjoint placement exists, at the first start that has one, and
/// it holds such a placement. Passes over a question that would take too long to settle.
void check_disjoint_placement(const Model& model, Operation operation, const Request& request,
                              const std::optional<Job>& job, bool gave_up);

}  // namespace rq::model
