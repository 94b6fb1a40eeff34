// Runs a kubeconfig's `exec` plugin, by the protocol of client.authentication.k8s.io.
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "io/json_writer.hpp"
#include "kube/object.hpp"
#include "live/kubeconfig.hpp"

namespace rq::service {
namespace {

std::vector<std::string> environment_for(const ExecPlugin& plugin, bool is_interactive) {
  std::string info = "KUBERNETES_EXEC_INFO=";
  JsonWriter json(info);
  json.begin_object().member("apiVersion", plugin.api_version).member("kind", "ExecCredential");
  json.key("spec").begin_object().member("interactive", is_interactive);
  if (!plugin.cluster.empty()) json.key("cluster").raw(plugin.cluster);
  json.end_object().end_object();

  std::vector<std::string> variables = plugin.environment;
  variables.push_back(std::move(info));
  const std::size_t own = variables.size();
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view text = *inherited;
    const auto replaces = [&](const std::string& v) {
      return v.starts_with(text.substr(0, text.find('=') + 1));
    };
    if (std::ranges::none_of(std::span(variables).first(own), replaces)) {
      variables.emplace_back(text);
    }
  }
  return variables;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](auto& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

std::string output_of(const ExecPlugin& plugin) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20;
  const auto failure = [&](const std::string& cause) {
    return Error(fmt::format("{}the exec plugin {} {}", plugin.origin,
                             quote_briefly(plugin.command.front()), cause));
  };
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw failure("cannot be run: " + std::generic_category().message(errno));
  }
  // Our own input may be commands or a manifest.
  const bool is_interactive = plugin.may_ask && isatty(STDIN_FILENO) != 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (!is_interactive) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  const std::vector<std::string> environment = environment_for(plugin, is_interactive);
  const int fault =
      posix_spawnp(&child, plugin.command.front().c_str(), &actions, nullptr,
                   pointers_to(plugin.command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output(kMostBytes, '\0');
  std::size_t size = 0;
  for (ssize_t got = 0; (got = read(ends[0], &output[size], kMostBytes - size)) > 0;) size += got;
  output.resize(size);
  close(ends[0]);
  if (fault != 0) {
    throw failure(fmt::format("cannot be run: {}{}{}", std::generic_category().message(fault),
                              plugin.install_hint.empty() ? "" : "\n", plugin.install_hint));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) throw failure("has failed");
  return output;
}

}  // namespace

void run_plugin(ApiAccess& access) {
  if (!access.plugin) return;
  const ExecPlugin plugin = *std::exchange(access.plugin, std::nullopt);
  const std::string name = plugin.origin + "what the exec plugin printed";
  const Input output{name, output_of(plugin)};
  try {
    const Document document = Document::parse(output);
    for (const kube::Field root : document.roots().items()) {
      const kube::Field status = root["status"];
      if (status["token"]) access.token = token_in({name, std::string(status["token"].text())});
      if (!status["clientCertificateData"]) continue;
      access.certificate = Input{name, std::string(status["clientCertificateData"].text())};
      access.key = Input{name, std::string(status.required("clientKeyData").text())};
    }
    if (!access.token.empty() || access.certificate) return;
  } catch (const Error&) {
    // Its message could show a secret.
  }
  throw Error(name + " is no ExecCredential with a token or a client certificate");
}

}  // namespace rq::service
