// The command line of the kubectl plugin.
#include <algorithm>
#include <cstdlib>

#include "commands/commands.hpp"
#include "shell/shell.hpp"

namespace rq {
namespace {

/// As one word of a command, whatever it holds.
std::string quoted_word(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('"'"')") : std::string(1, c);
  return quoted + '\'';
}

bool is_option(std::string_view word, std::string_view name) {
  return word.substr(0, word.find('=')) == name;
}

std::string kubeconfig_of_kubectl() {
  const char* const named = std::getenv("KUBECONFIG");
  const char* const home = std::getenv("HOME");
  if (named != nullptr && *named != '\0') return named;
  return std::string(home == nullptr ? "" : home) + "/.kube/config";
}

}  // namespace

std::vector<std::string> arguments_of_plugin(std::vector<std::string> words) {
  std::vector<std::string> arguments;
  std::string command;
  bool has_machine = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool is_of_kubectl = is_option(word, "--kubeconfig") || is_option(word, "--context");
    const bool is_value = i > 0 && words[i - 1].starts_with('-') && words[i - 1] != "--json" &&
                          words[i - 1].find('=') == std::string::npos;
    if (command.empty() ? !is_value && find_command(word) != nullptr : !is_of_kubectl) {
      command += quoted_word(word) + ' ';
      continue;
    }
    has_machine |= is_option(word, "--kubeconfig") || word.starts_with("-L") ||
                   word.starts_with("-G") || is_option(word, "--load-file") ||
                   is_option(word, "--grug") || is_option(word, "--resume") ||
                   word == "--in-cluster";
    arguments.push_back(word);
    if (is_of_kubectl && word.find('=') == std::string::npos && i + 1 < words.size()) {
      arguments.push_back(words[++i]);
    }
  }
  if (!has_machine) arguments.push_back("--kubeconfig=" + kubeconfig_of_kubectl());
  if (!command.empty()) arguments.push_back("--execute=" + command);
  return arguments;
}

}  // namespace rq
