// Opens the site and the output files, and closes them.
#include "commands/session.hpp"

#include <sstream>

#include "report/graph_output.hpp"

namespace rq {

Session::Session(SessionOptions options, Output& out, Output& err, std::atomic<bool>& interrupted,
                 Extras* extras, const Input* machine)
    : options_(std::move(options)),
      out_(out),
      err_(err),
      interrupted_(interrupted),
      extras_(extras) {
  const Stopwatch stopwatch;
  Warnings warnings;
  root_ = Site::open(options_.site, machine, warnings);
  current_ = &root_->instance_at(root_->resumed_at());
  for (const std::string& warning : warnings) warn(warning);
  if (options_.shows_times) print_load_figures(stopwatch.seconds());

  // Opened now, so that a bad name does not show only after a long session.
  if (!options_.test_output.empty() && options_.test_output != "-") {
    results_file_.emplace(options_.test_output);
  }
  if (const std::string& base = options_.graph_output; !base.empty()) {
    graph_file_.emplace(base == "-" ? base : base + "." + options_.graph_format);
  }
}

void Session::resume(const std::string& file) {
  const SiteOptions limits{.load = options_.site.load,
                           .max_file_bytes = options_.site.max_file_bytes};
  root_ = Site::resume(file, limits);
  use(root_->instance_at(root_->resumed_at()));
}

void Session::print_load_figures(double seconds) {
  const Graph& graph = root_->engine().graph();
  std::size_t edges = 0;
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const EdgeRun& run : graph.edges(s)) edges += run.count;
  }
  if (options_.json) {
    out_.print("{{\"load_seconds\": {:.6f}, \"vertices\": {}, \"edges\": {}}}\n", seconds,
               graph.size(), edges);
  } else {
    out_.print("INFO: Graph Load Time: {:.6f}\nINFO: Vertex Count: {}\nINFO: Edge Count: {}\n",
               seconds, graph.size(), edges);
  }
}

void Session::say(Output& to, std::string_view member, std::string_view text) {
  std::string json;
  if (wants_json) JsonWriter(json).begin_object().member(member, text).end_object();
  to.write(wants_json ? json : text);
  if (wants_json || (!text.empty() && !text.ends_with('\n'))) to.write("\n");
}

void Session::write_to_stderr(std::string_view text) {
  out_.flush();
  err_.write(text);
  err_.flush();
}

void Session::warn(std::string_view text) {
  if (extras_ != nullptr) {
    extras_->warnings.emplace_back(text);
  } else {
    write_to_stderr(fmt::format("WARNING: {}\n", printable(text)));
  }
}

void Session::flush() {
  results().flush();
  out_.flush();
}

void Session::finish(bool has_succeeded) {
  flush();
  if (graph_file_) {
    std::ostringstream text;
    write_graph(root_->engine().graph(), root_->engine().subsystems(), options_.graph_format, text);
    graph_file_->out().write(text.view());
    graph_file_->finish();
  }
  bool are_in_place = !results_file_ || results_file_->commit(has_succeeded);
  are_in_place &= !graph_file_ || graph_file_->commit(has_succeeded);
  if (!are_in_place) {
    warn("the run did not end well, so the files that it would replace stay as they were");
  }
}

void Session::abandon_site() {
  // It stays in reach, and so is no leak to a checker.
  [[maybe_unused]] static Site* volatile abandoned = nullptr;
  abandoned = root_.release();
}

}  // namespace rq
