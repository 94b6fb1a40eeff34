#include "service/jobs_api.hpp"

#include <fmt/core.h>

#include "engine/explain.hpp"
#include "report/explain_json.hpp"
#include "site/caveats.hpp"
#include "site/kube_pods.hpp"

namespace rq::service {
namespace {

/// Pods that Kubernetes runs have bookings too, but are not the API's to show or cancel.
JobId booked_job(Instance& instance, const HttpRequest& request) {
  const std::string* const text = request.parameter("id");
  if (text == nullptr) throw Error("the parameter 'id' is missing");
  const std::optional<JobId> id = parse_integer(*text);
  if (!id) throw Error(fmt::format("'id' must be a whole number, not {}", quote_briefly(*text)));
  if (!instance.history().records().contains(*id) ||
      instance.engine().ledger().find(*id) == nullptr) {
    throw HttpError(kNotFound, fmt::format("nonexistent job {}", *id));
  }
  return *id;
}

std::string_view state_of(const Engine& engine, const Booking& booking) {
  return booking.window.start <= engine.now() ? "allocated" : "reserved";
}

void write_times_and_nodes(const Engine& engine, const Booking& booking, JsonWriter& json) {
  json.member("start", booking.window.start).member("end", booking.window.end);
  json.key("nodes").begin_array();
  const Tree& tree = engine.tree();
  for (const Cut& cut : booking.placement.cuts) {
    for (const unsigned bit : Bits{cut.shown}) {
      const VertexId v = tree.vertex_at({cut.word, bit});
      if (engine.graph().type(v) == kNode) json.value(engine.graph().name(v));
    }
  }
  json.end_array();
}

void write_placement(std::string_view text, JsonWriter& json) {
  json.key("placement");
  const bool is_json = text.starts_with('{') || text.starts_with('[');
  if (is_json) {
    json.raw(text.substr(0, text.find_last_not_of('\n') + 1));
  } else {
    json.value(text);
  }
}

void write_warnings(Engine& engine, const Warnings& caveats, JsonWriter& json) {
  json.key("warnings").begin_array();
  for (const std::string& warning : engine.take_warnings()) json.value(warning);
  for (const std::string& caveat : caveats) json.value(caveat);
  json.end_array();
}

void write_pod_counts(const Engine& engine, const Query& query, const Placement& placement,
                      JsonWriter& json) {
  const Amount wanted = kube::pods_wanted(query.request());
  if (wanted == 0 || !kube::is_cluster(engine.graph())) return;
  json.member("pods_wanted", wanted).member("pods_placed", kube::pods_placed(engine, placement));
}

}  // namespace

void answer_match(Instance& instance, const HttpRequest& request, const Input& body,
                  JsonWriter& json) {
  const std::string* const name = request.parameter("op");
  const Operation operation = name == nullptr ? Operation::kAllocate : parse_operation(*name);
  Engine& engine = instance.engine();
  // Those of a request that failed are not for this client.
  engine.take_warnings();
  const TimedAnswer answer = instance.match(operation, body);
  const Query& query = instance.last_query();

  if (answer.booking != nullptr) {
    json.member("result", answer.is_booked ? state_of(engine, *answer.booking) : "matched");
    if (answer.is_booked) json.member("id", answer.id);
    write_times_and_nodes(engine, *answer.booking, json);
    write_pod_counts(engine, query, answer.booking->placement, json);
    write_placement(instance.text(), json);
  } else if (operation == Operation::kSatisfiability && !answer.is_unsatisfiable) {
    json.member("result", "satisfiable");
  } else {
    json.member("result", answer.gave_up            ? "unknown"
                          : answer.is_unsatisfiable ? "unsatisfiable"
                                                    : "no_match");
  }
  json.member("seconds", answer.seconds);
  write_warnings(engine, {}, json);
}

void answer_cancel(Instance& instance, const HttpRequest& request, JsonWriter& json) {
  const JobId id = booked_job(instance, request);
  instance.cancel(id);
  json.member("result", "canceled").member("id", id);
}

std::vector<JobId> answer_explain(Instance& instance, const Input& body, JsonWriter& json) {
  Engine& engine = instance.engine();
  engine.take_warnings();
  const std::shared_ptr<const Query> query = instance.jobspecs().get(body);
  Explanation explanation = explain_even_if_unknown(engine, *query);
  write_members(json, explanation);
  write_warnings(engine, caveats_of(engine, *query, explanation), json);
  return std::move(explanation.in_the_way);
}

void write_job(Instance& instance, const HttpRequest& request, JsonWriter& json) {
  const JobId id = booked_job(instance, request);
  const Booking& booking = *instance.engine().ledger().find(id);
  json.member("id", id).member("state", state_of(instance.engine(), booking));
  write_times_and_nodes(instance.engine(), booking, json);
  write_placement(instance.format(booking), json);
}

void write_jobs(Instance& instance, JsonWriter& json) {
  json.key("jobs").begin_array();
  for (const auto& [id, record] : instance.history().records()) {
    const Booking* const booking = instance.engine().ledger().find(id);
    if (booking == nullptr) continue;
    json.begin_object().member("id", id).member("state", state_of(instance.engine(), *booking));
    write_times_and_nodes(instance.engine(), *booking, json);
    json.member("source", record.source).end_object();
  }
  json.end_array();
}

}  // namespace rq::service
