#include "shell/shell.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <new>
#include <system_error>

#include "base/spelling.hpp"
#include "commands/commands.hpp"
#include "commands/installation.hpp"
#include "shell/line_reader.hpp"
#include "shell/options.hpp"
#include "shell/prompt.hpp"

namespace rq {
namespace {

constexpr int kFailed = 1;
constexpr int kInterrupted = 128 + SIGINT;

std::atomic<bool> interrupted = false;

void catch_interrupts() {
  interrupted = false;
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  sigaction(SIGINT, &action, nullptr);
}

/// Where commands come from, for messages. The prompt has no name.
struct Origin {
  std::string name;
  int line = 0;
  /// The first failure ends the run.
  bool is_script = false;
};

void report(Session& session, const Origin& origin, std::string_view message) {
  const std::string text = origin.name.empty() ? std::string(message)
                                               : Error::located(origin.name, origin.line, message);
  session.write_to_stderr(fmt::format("ERROR: {}\n", printable(text)));
  // So that a program which reads an object for each command is not left waiting.
  session.wants_json = session.options().json;
  if (session.wants_json) session.say(session.results(), "error", text);
}

/// Returns whether it succeeded.
bool run_and_report(Session& session, const Origin& origin, std::vector<std::string> words) {
  try {
    run_command(session, std::move(words), session.options().json);
    return true;
  } catch (const ReportedError& error) {
    if (origin.is_script || session.results_go_to_a_file()) report(session, origin, error.what());
  } catch (const Error& error) {
    report(session, origin, error.what());
  }
  return false;
}

/// Stops at a command that fails, and returns whether none did.
bool run_line(Session& session, const Origin& origin, std::string_view line) {
  std::vector<std::vector<std::string>> commands;
  try {
    commands = split_commands(line);
  } catch (const Error& error) {
    report(session, origin, error.what());
    return false;
  }
  for (std::vector<std::string>& words : commands) {
    if (session.has_quit || session.interrupted()) break;
    if (!run_and_report(session, origin, std::move(words))) return false;
  }
  return true;
}

Input script_named(Session& session, const std::string& script) {
  struct stat status {};
  if (::stat(script.c_str(), &status) == 0 && !S_ISDIR(status.st_mode)) {
    return read_input(script, session.options().site.max_file_bytes);
  }
  if (script.find_first_of(" \t\n;") == std::string::npos &&
      script.find_first_of("./") != std::string::npos) {
    throw Error(script, 0, "there is no such file of commands");
  }
  return {"-e", script};
}

int run_scripts(Session& session, const Options& options) {
  std::vector<Input> scripts;
  for (const std::string& script : options.scripts) {
    scripts.push_back(script_named(session, script));
  }
  session.note_input();
  for (const Input& script : scripts) {
    Origin origin{script.name, 0, true};
    for (std::size_t at = 0;
         at < script.text.size() && !session.has_quit && !session.interrupted();) {
      const std::size_t end = std::min(script.text.find('\n', at), script.text.size());
      ++origin.line;
      if (!run_line(session, origin, std::string_view(script.text).substr(at, end - at))) {
        return kFailed;
      }
      at = end + 1;
    }
  }
  return 0;
}

void run_piped(Session& session) {
  if (const auto file = FileVersion::of("/dev/stdin")) note_input("standard input", *file);
  LineReader reader([&] { session.flush(); }, [&] { session.note_input(); });
  Origin origin{"standard input"};
  while (!session.has_quit && !session.interrupted()) {
    const std::optional<std::string> line = reader.read_line();
    if (!line) return;
    ++origin.line;
    run_line(session, origin, *line);
  }
}

void greet(Session& session) {
  const Engine& engine = session.site().engine();
  const SiteOptions& options = session.options().site;
  const std::string& file = options.resume_file.empty() ? options.load_file : options.resume_file;
  session.write_to_stderr(fmt::format("{} has {}. `help` lists the commands.\n",
                                      options.read_cluster ? "The cluster"
                                      : file.empty()       ? "With no -L FILE, the built-in machine"
                                                           : printable(file),
                                      counted(engine.tree().facts(kNode).vertices, "node")));
}

void run_prompt(Session& session, bool is_shown) {
  if (is_shown) greet(session);
  Prompt prompt(session, is_shown);
  while (!session.has_quit) {
    session.flush();
    const std::optional<std::string> line = prompt.read_line();
    if (!line) return;
    session.note_input();
    run_line(session, {}, *line);
    if (session.interrupted().exchange(false)) session.write_to_stderr("Interrupted.\n");
  }
}

int run(Session& session, const Options& options) {
  catch_interrupts();
  int status = 0;
  if (!options.scripts.empty()) {
    status = run_scripts(session, options);
  } else if (isatty(STDIN_FILENO) != 0) {
    run_prompt(session, options.has_prompt);
  } else {
    run_piped(session);
  }
  session.finish(status == 0 && !session.interrupted());
  if (!session.interrupted()) return status != 0 ? status : session.verdict_status;
  session.write_to_stderr("Interrupted.\n");
  return kInterrupted;
}

[[noreturn]] void exec_service(const std::vector<std::string>& arguments) {
  const std::string program = folder_of_programs() + "/resource-query-serve";
  std::vector<char*> words = {const_cast<char*>(program.c_str())};
  for (const std::string& argument : arguments) {
    words.push_back(const_cast<char*>(argument.c_str()));
  }
  words.push_back(nullptr);
  execv(words.front(), words.data());
  throw Error(
      program, 0,
      "cannot run it for --serve or --kubeconfig: " + std::generic_category().message(errno));
}

}  // namespace

int run_resource_query(const std::vector<std::string>& arguments, const Network* network) {
  Output err(STDERR_FILENO, "standard error");
  Output out(STDOUT_FILENO, "standard output");
  try {
    Options options = parse_options(arguments);
    if (!options.information.empty()) {
      out.write(options.information);
      out.flush();
      return 0;
    }
    const bool serves = !options.service.address.empty();
    if (network == nullptr && (serves || !options.service.kubeconfig.empty())) {
      exec_service(arguments);
    }
    if (serves) {
      network->serve(options, out, err);
      return 0;
    }
    if (!options.service.kubeconfig.empty()) {
      options.site.read_cluster = [network, service = options.service](kube::Dump& dump,
                                                                       Warnings& warnings) {
        network->read_cluster(service, dump, warnings);
      };
    }
    Session session(options, out, err, interrupted);
    const int status = run(session, options);
    session.abandon_site();
    return status;
  } catch (const std::bad_alloc&) {
    err.write("ERROR: out of memory\n");
  } catch (const std::exception& error) {
    err.print("ERROR: {}\n", printable(error.what()));
  }
  return kFailed;
}

}  // namespace rq
