#include "shell/session.hpp"

#include <sstream>

#include "base/stopwatch.hpp"
#include "report/graph_output.hpp"
#include "shell/kube.hpp"
#include "site/caveats.hpp"
#include "site/load.hpp"

namespace rq {

Session::Session(Options options, Output& out, Output& err)
    : options_(std::move(options)), out_(out), err_(err) {
  const Stopwatch stopwatch;
  Warnings warnings;
  Graph graph =
      options_.load_file.empty()
          ? built_in_machine()
          : load_graph(read(options_.load_file), options_.load_format, options_.load, warnings);
  warn(warnings);
  root_ = std::make_unique<Instance>(std::move(graph), options_.settings, options_.match_format);
  current_ = root_.get();
  warn(caveats_of(engine()));
  queues_ = std::make_unique<QueueDesk>(*this);
  load_kubernetes_objects(*this);
  warn(caveats_of(queues_->config()));
  if (options_.shows_times) print_load_figures(stopwatch.seconds());

  if (!options_.test_output.empty()) results_file_.emplace(options_.test_output);
  if (!options_.graph_output.empty()) {
    // Opened now, so that a bad name does not show only after a long session.
    graph_file_.emplace(options_.graph_output + "." + options_.graph_format);
  }
}

void Session::print_load_figures(double seconds) {
  const Graph& graph = engine().graph();
  std::size_t edges = 0;
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const EdgeRun& run : graph.edges(s)) edges += run.count;
  }
  out_.print("INFO: Graph Load Time: {:.6f}\nINFO: Vertex Count: {}\nINFO: Edge Count: {}\n",
             seconds, graph.size(), edges);
}

void Session::write_to_stderr(std::string_view text) {
  out_.flush();
  err_.write(text);
  err_.flush();
}

void Session::warn(std::string_view text) {
  write_to_stderr(fmt::format("WARNING: {}\n", printable(text)));
}

void Session::warn(const Warnings& warnings) {
  for (const std::string& warning : warnings) warn(warning);
}

void Session::flush() {
  results().flush();
  out_.flush();
}

Input Session::read(const std::string& path) {
  Input input = read_input(path, options_.max_file_bytes);
  note_input();
  return input;
}

std::atomic<bool>& Session::interrupted() {
  static std::atomic<bool> flag = false;
  return flag;
}

void Session::finish() {
  if (graph_file_) {
    std::ostringstream text;
    write_graph(root().engine().graph(), root().engine().subsystems(), options_.graph_format, text);
    graph_file_->write(text.view());
    graph_file_->flush();
  }
  flush();
}

}  // namespace rq
