#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "flux/find_expression.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto expression = rq::FindExpression::parse(std::string(data, data + size));
    // Without negation, an expression agrees with criteria that all agree.
    for (const bool truth : {false, true}) {
      if (expression.evaluate([&](const rq::Criterion&) { return truth; }) != truth) std::abort();
    }
    for (const rq::Criterion& criterion : expression.criteria()) {
      criterion.matches_name("node1");
      criterion.matches_properties({{"a", "b"}});
    }
  } catch (const rq::Error&) {
    // Refusing bad input is right.
  }
  return 0;
}
