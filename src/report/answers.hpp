// The text and the JSON of each result of a Site. Every front end uses these, so that one question
// has one answer. Lines that start with INFO are in Fluxion's format, which scripts read.
#pragma once

#include "io/json_writer.hpp"
#include "io/output.hpp"
#include "site/results.hpp"

namespace rq {

inline constexpr std::string_view kRule = "INFO: =============================\n";

/// `times`, if it is not null, takes the time and the visit counts.
void print(Output& out, const MatchResult& result, Output* times);
void print(Output& out, const FillResult& result, Output* times);
std::string_view verdict_name(Explanation::Verdict verdict);
std::string text_of(const ExplainResult& result);
inline void print(Output& out, const ExplainResult& result) {
  out.write(printable(text_of(result)));
}
void print(Output& out, const NodeList& list);
void print(Output& out, const kube::CheckedWorkload& workload, const JobTable& jobs);
void print(Output& out, const DrainResult& result);
void print(Output& out, const PendingList& list);
/// "by its priority, it would evict shop/cache (from node-1) and ..."
std::string victims_text(std::span<const kube::Victim> victims, const JobTable& jobs);
/// "fits after 2 more nodes of gpu-pool"
std::string growth_text(const Growth& growth);
void print(Output& out, const JobInfo& info, bool with_nodes = false);
void print(Output& out, const JobList& list, bool with_nodes);
void print(Output& out, const Released& released, bool with_visits);
void print(Output& out, const Event& event);
void print(Output& out, const QueueResult& result);
void print(Output& out, const QueueList& list);
void print(Output& out, const QuotaList& list);
/// " on the flavor 'spot' by borrowing", or as much of that as is so.
std::string terms_text(std::span<const std::string> flavors, bool borrows);
void print(Output& out, const ClockResult& result);
void print(Output& out, const FindResult& result);
void print(Output& out, const Outlines& outlines);
enum class Aspect { kStatus, kProperties };
void print(Output& out, const Resources& resources, Aspect aspect);
void print(Output& out, const InstanceList& list);
void print(Output& out, const StatResult& result);
void print(Output& out, const Replayed& result);
void print(Output& out, const Comparison& result);

// These write into an object that is open.
void write_members(JsonWriter& json, const Holding& holding);
void write_members(JsonWriter& json, const MatchResult& result);
void write_members(JsonWriter& json, const FillResult& result);
void write_members(JsonWriter& json, const ExplainResult& result);
void write_members(JsonWriter& json, const NodeList& list);
void write_members(JsonWriter& json, const kube::CheckedWorkload& workload, const JobTable& jobs);
void write_members(JsonWriter& json, const DrainResult& result);
void write_members(JsonWriter& json, const PendingList& list);
void write_victims(JsonWriter& json, std::span<const kube::Victim> victims, const JobTable& jobs);
void write_growth(JsonWriter& json, const Growth& growth);
void write_census(JsonWriter& json, Amount fitting, std::span<const Explanation::Cause> causes);
void write_members(JsonWriter& json, const JobResult& result);
void write_members(JsonWriter& json, const JobList& list);
void write_members(JsonWriter& json, const Released& released);
void write_members(JsonWriter& json, const QueueResult& result);
void write_members(JsonWriter& json, const QueueList& list);
void write_members(JsonWriter& json, const QuotaList& list);
void write_members(JsonWriter& json, const ClockResult& result);
void write_members(JsonWriter& json, const FindResult& result);
void write_members(JsonWriter& json, const Outlines& outlines);
void write_members(JsonWriter& json, const Resources& resources);
void write_members(JsonWriter& json, const InstanceList& list);
void write_members(JsonWriter& json, const StatResult& result);
void write_members(JsonWriter& json, const Replayed& result);
void write_members(JsonWriter& json, const Comparison& result);
void write_trace(JsonWriter& json, const Trace& trace);
void write_agreement(JsonWriter& json, const std::optional<Agreement>& agreement);
void write_notes(JsonWriter& json, const Notes& notes);
/// Text in a match format: as it is if that is JSON, and otherwise as a string.
void write_formatted(JsonWriter& json, std::string_view text);

/// All of a result, with its events and warnings.
template <typename Result>
void write_result(JsonWriter& json, const Result& result) {
  if constexpr (!std::is_same_v<Result, Notes>) write_members(json, result);
  write_notes(json, result);
}

template <typename Result>
std::string json_of(const Result& result) {
  std::string text;
  JsonWriter json(text);
  write_result(json.begin_object(), result);
  json.end_object();
  return text;
}

}  // namespace rq
