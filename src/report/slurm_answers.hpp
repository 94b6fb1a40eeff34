// The text and the JSON of what Slurm would do, for the results that have it.
#pragma once

#include "report/answers.hpp"

namespace rq {

std::string text_of(const slurm::Advice& advice, const std::string& script);
void write_members(JsonWriter& json, const slurm::Advice& advice);
void print(Output& out, const slurm::QueueView& view);
void write_members(JsonWriter& json, const slurm::QueueView& view);

}  // namespace rq
