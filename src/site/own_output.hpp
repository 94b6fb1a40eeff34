// The program's own output, when it is given back as a machine.
#pragma once

#include "io/input.hpp"

namespace rq {

/// What `find` printed, without the lines that end it; or nothing if the input is something else.
std::optional<Input> found_part(const Input& input);

/// For an input that did not load. Throws, and says what does load, if it is a saved state, a
/// drawing or a placement's summary.
void refuse_own_output(const Input& input);

}  // namespace rq
