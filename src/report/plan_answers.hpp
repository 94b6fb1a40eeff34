// The text, the JSON and the report of a plan.
#pragma once

#include "report/answers.hpp"
#include "site/plan.hpp"

namespace rq {

void print(Output& out, const Planned& plan);
void write_members(JsonWriter& json, const Planned& plan);
/// One HTML page that needs no other file.
std::string plan_report(const Planned& plan);

}  // namespace rq
