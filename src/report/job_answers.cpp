// Jobs, and what they gave back.

#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "report/answers.hpp"

namespace rq {
namespace {

void write_job(JsonWriter& json, const JobInfo& info) {
  json.member("id", info.id).member("state", lower_case(info.state));
  write_members(json, info.holding);
  json.member("source", info.job->source)
      .member("name", info.job->name)
      .member("seconds", info.job->match_seconds);
}

}  // namespace

void print(Output& out, const JobInfo& info, bool with_nodes) {
  out.print("INFO: {}, {}, {}, {}, {:.9f}", info.id, info.state, info.job->start,
            printable(info.job->source), info.job->match_seconds);
  if (with_nodes) {
    Hostlist nodes;
    for (const std::string& name : info.holding.node_names()) nodes.append(name);
    out.print(", {}", nodes.empty() ? "-" : printable(nodes.text()));
  }
  out.write("\n");
}

void write_members(JsonWriter& json, const JobResult& result) { write_job(json, result); }

void print(Output& out, const JobList& list, bool with_nodes) {
  for (const JobInfo& info : list.jobs) print(out, info, with_nodes);
}

void write_members(JsonWriter& json, const JobList& list) {
  json.key("jobs").begin_array();
  for (const JobInfo& info : list.jobs) {
    write_job(json.begin_object(), info);
    json.end_object();
  }
  json.end_array();
}

void print(Output& out, const Released& released, bool with_visits) {
  if (!with_visits) return;
  // A release visits just the vertices that it releases.
  out.print("{0}INFO: {1} PREORDER COUNT=\"{2}\"\nINFO: {1} POSTORDER COUNT=\"{2}\"\n{0}", kRule,
            released.is_partial ? "PARTIAL CANCEL" : "CANCEL", released.vertices);
}

void write_members(JsonWriter& json, const Released& released) {
  json.member("result", released.is_partial ? "released" : "canceled")
      .member("id", released.id)
      .member("vertices", released.vertices);
}

}  // namespace rq
