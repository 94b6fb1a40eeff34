// Reads the records of `sacct --json`, in the shapes that Slurm has given them since 21.08.
#include <fmt/core.h>

#include "base/split.hpp"
#include "io/document.hpp"
#include "traces/readers.hpp"
#include "traces/sacct_jobs.hpp"

namespace rq {
namespace {

/// One job's object, whose members are found by paths such as "time/start".
class JsonJob {
 public:
  explicit JsonJob(Value job) : job_(job) {}

  SacctRecord record() const {
    job_.at("time").at("submission");
    SacctRecord record{.line = job_.line(),
                       .id = id(),
                       .state = state(),
                       .cluster = text("cluster"),
                       .partition = text("partition"),
                       .user = text("user"),
                       .account = text("account"),
                       .qos = text("qos"),
                       .node_list = text("nodes"),
                       .constraints = text("constraints"),
                       .priority = std::to_string(number("priority").value_or(0)),
                       .submit = moment("time/submission"),
                       .eligible = moment("time/eligible"),
                       .start = moment("time/start"),
                       .end = moment("time/end"),
                       .elapsed = number("time/elapsed").value_or(-1),
                       .limit = saturating_multiply(small_number("time/limit").value_or(0), 60),
                       .requested = tres("tres/requested"),
                       .allocated = tres("tres/allocated"),
                       .was_suspended = number("time/suspended") > 0,
                       .was_restarted = number("restart_cnt") > 0,
                       .has_reservation = small_number("reservation/id") > 0,
                       .has_array_limit = small_number("array/limits/max/running/tasks") > 0};
    record.has_no_start = record.start < 0;
    record.has_no_end = record.end < 0;
    record.cpu_seconds = static_cast<double>(number("time/total/seconds").value_or(0));
    record.lists_allocated = record.allocated.cpus > 0;
    if (record.requested.cpus == 0) record.requested.cpus = number("required/CPUs").value_or(0);
    if (record.allocated.nodes == 0) {
      record.allocated.nodes = number("allocation_nodes").value_or(0);
    }
    return record;
  }

 private:
  std::optional<Value> find(std::string_view path) const {
    std::optional<Value> value = job_;
    while (value && !path.empty()) {
      value = value->is_null() ? std::nullopt : value->find(take_until(path, '/'));
    }
    return value && !value->is_null() ? value : std::nullopt;
  }

  std::string text(std::string_view path) const {
    const std::optional<Value> value = find(path);
    return value ? std::string(value->text()) : "";
  }

  /// Later versions write {"set": true, "infinite": false, "number": 5}.
  std::optional<Amount> number(std::string_view path) const {
    std::optional<Value> value = find(path);
    if (!value) return std::nullopt;
    if (value->is_map()) {
      if (!value->at("set").boolean() || value->at("infinite").boolean()) return std::nullopt;
      value = value->at("number");
    }
    return std::max<Amount>(value->integer(), 0);
  }

  /// Earlier versions write the two largest numbers of 32 bits for "none" and "infinite".
  std::optional<Amount> small_number(std::string_view path) const {
    const std::optional<Amount> value = number(path);
    return value < 0xfffffffe ? value : std::nullopt;
  }

  Time moment(std::string_view path) const {
    const Time time = small_number(path).value_or(0);
    return time > 0 ? time : -1;
  }

  /// As the table has it.
  std::string id() const {
    const Amount array = number("array/job_id").value_or(0);
    const std::optional<Amount> task = small_number("array/task_id");
    if (array > 0 && task) return fmt::format("{}_{}", array, *task);
    const Amount whole = number("het/job_id").value_or(0);
    const std::optional<Amount> part = small_number("het/job_offset");
    if (whole > 0 && part) return fmt::format("{}+{}", whole, *part);
    return std::string(job_.at("job_id").text());
  }

  /// Later versions list flags after the state.
  std::string state() const {
    const std::optional<Value> state = find("state/current");
    if (!state || !state->is_list()) return text("state/current");
    for (const Value flag : state->items()) {
      if (flag.text() == "REQUEUED") return "REQUEUED";
    }
    return state->items().empty() ? "" : std::string(state->items()[0].text());
  }

  SacctTres tres(std::string_view path) const {
    SacctTres list;
    const std::optional<Value> items = find(path);
    if (!items) return list;
    for (const Value item : items->items()) {
      const JsonJob fields(item);
      const std::string name = fields.text("name");
      list.add(fmt::format("{}{}{}", fields.text("type"), name.empty() ? "" : "/", name),
               fields.number("count").value_or(0));
    }
    return list;
  }

  Value job_;
};

}  // namespace

Trace read_sacct_json(const Input& input) {
  const Document document = Document::parse(input);
  TraceBuilder builder(input, "sacct");
  SacctJobs jobs(builder);
  for (const Value root : document.roots().items()) {
    const std::optional<Value> list = root.find("jobs");
    if (!list) root.fail("not a trace: the JSON of sacct --json has a list of `jobs`");
    for (const Value job : list->items()) jobs.add(JsonJob(job).record());
  }
  return jobs.finish();
}

}  // namespace rq
