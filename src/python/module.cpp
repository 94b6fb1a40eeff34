// resource_query._core: an embedded session, with a short way for `match` and the columns of a
// replay. The package beside this file gives it its methods, types and documentation.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cmath>
#include <utility>

#include "base/version.hpp"
#include "commands/embedded.hpp"
#include "report/report.hpp"

namespace rq::python {
namespace {

namespace py = pybind11;

/// A user's bytes need not be UTF-8.
py::str text_from(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

py::list texts_from(const Warnings& warnings) {
  py::list texts;
  for (const std::string& warning : warnings) texts.append(text_from(warning));
  return texts;
}

double or_nan(double time) { return time < 0 ? std::nan("") : time; }

py::dict columns_of(const Replayed& result) {
  constexpr const char* kStates[] = {"completed", "killed", "failed", "rejected", "unfinished"};
  const Trace& trace = result.trace;
  const std::vector<ScenarioRun::Job>& jobs = result.run.jobs;
  py::dict columns;
  const auto add = [&](const char* name, const auto& value_of) {
    py::list column;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (jobs[i].is_counted) column.append(value_of(i));
    }
    columns[name] = column;
  };
  using Index = std::size_t;
  add("name", [&](Index i) { return text_from(trace.name(i)); });
  add("queue", [&](Index i) { return text_from(result.run.queues[jobs[i].queue]); });
  add("user", [&](Index i) { return text_from(trace.users[trace.jobs[i].user]); });
  add("account", [&](Index i) { return text_from(trace.accounts[trace.jobs[i].account]); });
  add("cores", [&](Index i) { return static_cast<double>(trace.demand(i).millicores) / kMilli; });
  add("nodes", [&](Index i) { return trace.demand(i).nodes; });
  add("gpus", [&](Index i) { return static_cast<double>(trace.demand(i).milligpus) / kMilli; });
  add("estimate", [&](Index i) { return trace.jobs[i].estimate; });
  add("submit", [&](Index i) { return trace.jobs[i].submit; });
  add("start", [&](Index i) { return or_nan(jobs[i].start); });
  add("end", [&](Index i) { return or_nan(jobs[i].end); });
  add("wait",
      [&](Index i) { return or_nan(jobs[i].start) - static_cast<double>(trace.jobs[i].submit); });
  add("state", [&](Index i) { return kStates[static_cast<int>(jobs[i].state)]; });
  add("preemptions", [&](Index i) { return jobs[i].preemptions; });
  add("recorded_start",
      [&](Index i) { return or_nan(static_cast<double>(trace.jobs[i].recorded_start)); });
  return columns;
}

/// The function takes the members of a resource_query.WaitingJob, in order.
GivenRanks ranks_by(const py::object& function, Time period) {
  if (function.is_none()) return {};
  const auto rank = [&function](const Trace& trace, std::size_t index, Time now) {
    const py::gil_scoped_acquire held;
    const TraceJob& job = trace.jobs[index];
    const JobDemand& demand = trace.demand(index);
    return function(text_from(trace.name(index)), text_from(trace.users[job.user]),
                    text_from(trace.accounts[job.account]), text_from(trace.queues[job.queue]),
                    demand.cores(), demand.nodes, static_cast<double>(demand.milligpus) / kMilli,
                    job.estimate, job.submit, now - job.submit)
        .cast<double>();
  };
  return {rank, period};
}

class Core {
 public:
  using Options = std::vector<std::pair<std::string, std::string>>;
  using Texts = std::map<std::string, std::string>;

  /// `machine` is the name of a file or, with `text`, what to call that.
  Core(const std::string& machine, const std::optional<std::string>& text, const Options& given) {
    const py::gil_scoped_release released;
    SiteOptions options{.load_file = machine};
    for (const auto& [name, value] : given) set_option(options, name, value);
    max_file_bytes_ = options.max_file_bytes;
    const Input input = decode_copy(machine, text ? *text : std::string_view(), max_file_bytes_);
    session_.emplace(std::move(options), text ? &input : nullptr, warnings_);
  }

  py::list warnings() const { return texts_from(warnings_); }
  void interrupt() { session_->interrupt(); }

  /// It takes microseconds, so it keeps the interpreter's lock.
  py::str match(std::string_view operation, const std::string& name,
                std::optional<std::string_view> text) {
    const Turn turn(is_busy_);
    const Input input = text ? decode_copy(name, *text, kMaxJobspecBytes) : Input();
    return text_from(json_of(
        session_->site().match(parse_operation(operation), {name, text ? &input : nullptr})));
  }

  /// Gives the output, the same as text, the warnings, the exit status and any replay.
  py::tuple run(std::vector<std::string> words, bool as_json, const Texts& texts,
                const py::object& order, Time period) {
    const Turn turn(is_busy_);
    Output text;
    std::optional<Replayed> replayed;
    Embedded::Order command{
        std::move(words), as_json, {}, {{}, &text, ranks_by(order, period), &replayed}};
    const Embedded::Reply reply = [&] {
      const py::gil_scoped_release released;
      for (const auto& [name, bytes] : texts) {
        command.files[name] = decode_copy(name, bytes, max_file_bytes_);
      }
      return session_->run(std::move(command));
    }();
    return py::make_tuple(text_from(reply.output), text_from(text.take()),
                          texts_from(reply.warnings), reply.verdict_status, std::move(replayed));
  }

 private:
  /// Begins and ends under the interpreter's lock, which guards the flag.
  class Turn {
   public:
    explicit Turn(bool& is_busy) : is_busy_(is_busy) {
      if (std::exchange(is_busy, true)) throw Error("the site is busy with another call");
    }
    ~Turn() { is_busy_ = false; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    bool& is_busy_;
  };

  std::optional<Embedded> session_;
  Warnings warnings_;
  std::size_t max_file_bytes_;
  bool is_busy_ = false;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const py::object type = py::module_::import("resource_query.results").attr("Error");
    PyErr_SetObject(type.ptr(), text_from(error.what()).ptr());
  }
}

}  // namespace
}  // namespace rq::python

PYBIND11_MODULE(_core, module) {
  using namespace rq;
  using namespace rq::python;
  py::register_local_exception_translator(translate);
  module.attr("version") = std::string(kVersion);
  py::class_<Replayed>(module, "Replayed")
      .def("columns", columns_of)
      .def("report", [](const Replayed& result) { return text_from(replay_report(result)); });
  py::class_<Core>(module, "Core")
      .def(py::init<const std::string&, const std::optional<std::string>&, const Core::Options&>())
      .def("warnings", &Core::warnings)
      .def("interrupt", &Core::interrupt)
      .def("match", &Core::match)
      .def("run", &Core::run);
}
