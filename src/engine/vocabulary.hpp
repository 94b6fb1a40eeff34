// The words in which a machine's own users speak of it. An outside system brings its own.
#pragma once

#include <string>

#include "base/units.hpp"

namespace rq {

struct Vocabulary {
  /// What a slot that lies on one node is called, and the type of which each takes one. If they
  /// are not "", such slots are explained set by set.
  std::string_view task = {};
  std::string_view task_type = {};
  std::string_view machine = "machine";
  /// Follows an amount that a node has when it is empty.
  std::string_view capacity = "in all";
  std::string_view (*resource)(std::string_view type) = [](std::string_view type) { return type; };
  std::string (*amount)(Amount amount, std::string_view unit) = size_text;
  /// The same, but it may be rounded down.
  std::string (*rough_amount)(Amount amount, std::string_view unit) = size_text;
};

}  // namespace rq
