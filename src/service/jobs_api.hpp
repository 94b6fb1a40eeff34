#pragma once

#include "io/json_writer.hpp"
#include "live/http.hpp"
#include "site/instance.hpp"

// The verbs of the JSON API. Each writes members into an object that is open, or throws and
// changes nothing.

namespace rq::service {

void answer_match(Instance& instance, const HttpRequest& request, const Input& body,
                  JsonWriter& json);
void answer_cancel(Instance& instance, const HttpRequest& request, JsonWriter& json);
/// Returns the jobs in the way.
std::vector<JobId> answer_explain(Instance& instance, const Input& body, JsonWriter& json);
/// The job that the request names.
void write_job(Instance& instance, const HttpRequest& request, JsonWriter& json);
/// All that are booked, in brief.
void write_jobs(Instance& instance, JsonWriter& json);

}  // namespace rq::service
