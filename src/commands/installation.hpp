#pragma once

#include <string>

namespace rq {

/// Where the running program is, with links followed. "" if the system does not say.
std::string folder_of_programs();

/// A line that says where the examples' data/ was installed; "" in a checkout.
std::string note_on_examples();

}  // namespace rq
