// Matches and fills, and the notes that every result carries.

#include "base/spelling.hpp"
#include "report/answers.hpp"

namespace rq {

void write_notes(JsonWriter& json, const Notes& notes) {
  if (!notes.events.empty()) {
    json.key("events").begin_array();
    for (const Event& event : notes.events) {
      json.begin_object().member("time", event.time).member("job", event.job);
      json.member("event", event.kind).member("text", event.text).end_object();
    }
    json.end_array();
  }
  json.member("warnings", notes.all_warnings());
}

void write_formatted(JsonWriter& json, std::string_view text) {
  const bool is_json = text.starts_with('{') || text.starts_with('[');
  is_json ? json.raw(text.substr(0, text.find_last_not_of('\n') + 1)) : json.value(text);
}

void write_members(JsonWriter& json, const Holding& holding) {
  if (holding.booking == nullptr) return;
  json.member("start", holding.booking->window.start).member("end", holding.booking->window.end);
  json.member("nodes", holding.node_names());
  if (holding.text) write_formatted(json.key("placement"), *holding.text);
}

void print(Output& out, const MatchResult& result, Output* times) {
  const Answer& answer = result.answer;
  if (!result.doubts.empty()) {
    out.write(kRule);
    for (const std::string& doubt : result.doubts) {
      out.print("INFO: Unknown: {}\n", printable(doubt));
    }
  } else if (result.operation == Operation::kSatisfiability) {
    out.print("{}INFO: {} request\n", kRule,
              answer.is_unsatisfiable ? "Unsatisfiable" : "Satisfiable");
  } else if (answer.booking == nullptr) {
    out.print("{}INFO: No matching resources found\n{}INFO: JOBID={}\n", kRule,
              answer.is_unsatisfiable ? "INFO: Unsatisfiable request\n" : "", answer.id);
  } else {
    constexpr std::string_view kStates[] = {"ALLOCATED", "RESERVED", "MATCHED"};
    out.write(result.holding.text.value_or(""));
    out.print("{}INFO: JOBID={}\nINFO: RESOURCES={}\nINFO: SCHEDULED AT={}\n", kRule, answer.id,
              kStates[result.outcome],
              result.starts_now ? "Now" : std::to_string(answer.booking->window.start));
  }
  if (times != nullptr) {
    times->print(
        "INFO: ELAPSE={:.9f}\nINFO: PREORDER VISIT COUNT={}\nINFO: POSTORDER VISIT COUNT={}\n",
        result.seconds, answer.preorder_visits, answer.postorder_visits);
  }
  out.write(kRule);
}

void write_members(JsonWriter& json, const MatchResult& result) {
  constexpr std::string_view kOutcomes[] = {"allocated", "reserved",      "matched", "satisfiable",
                                            "no_match",  "unsatisfiable", "unknown"};
  json.member("result", kOutcomes[result.outcome]);
  if (!result.doubts.empty()) json.member("unknown", result.doubts);
  if (result.answer.is_booked) json.member("id", result.answer.id);
  write_members(json, result.holding);
  if (result.pods.wanted > 0) {
    json.member("pods_wanted", result.pods.wanted).member("pods_placed", result.pods.placed);
  }
  json.member("seconds", result.seconds);
}

void print(Output& out, const FillResult& result, Output* times) {
  std::size_t jobs = 0;
  for (const FillResult::Filled& one : result.instances) {
    out.print("INFO: {}{}Placed {}; the load is {:.1f}%\n", printable(one.instance),
              one.instance.empty() ? "" : ": ", counted(one.jobs, "job"), one.load * 100);
    jobs += one.jobs;
  }
  if (!result.instances.front().instance.empty()) {
    out.print("INFO: Placed {} jobs in {} instances\n", jobs, result.instances.size());
  }
  if (times != nullptr) times->print("INFO: ELAPSE={:.9f}\n", result.seconds);
}

void write_members(JsonWriter& json, const FillResult& result) {
  json.key("filled").begin_array();
  for (const FillResult::Filled& one : result.instances) {
    json.begin_object()
        .member("instance", one.instance)
        .member("jobs", one.jobs)
        .member("load", one.load)
        .end_object();
  }
  json.end_array().member("seconds", result.seconds);
}

}  // namespace rq
