#pragma once

#include <gtest/gtest.h>

#include <string>

#include "sim/compare.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"
#include "site/scenarios.hpp"
#include "traces/trace.hpp"

namespace rq::test {

inline Trace trace_of(const std::string& text, const TraceOptions& options = {}) {
  return read_trace(decode_input("t", text, kMaxTraceBytes), options);
}

inline Scenario scenario_of(const std::string& yaml, const Trace& trace,
                            const ReplayBasis& basis = {}) {
  return make_scenario("s", parse_queue_file({"s", yaml}), basis, trace);
}

inline Graph machine_of(const std::string& text) {
  Warnings warnings;
  return load_graph({"m", text}, "", {}, warnings);
}

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text.substr(0, 4000);
}

}  // namespace rq::test
