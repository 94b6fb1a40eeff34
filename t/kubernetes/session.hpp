// Runs the program on a small cluster, and picks parts from what it says.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "t/kubernetes/yaml.hpp"
#include "t/support/program.hpp"

namespace rq::test {

/// Two zones: east has 4 + 4 cpus, and west has 8 and a gpu node with a taint.
inline std::string four_nodes() {
  const std::string zone = "topology.kubernetes.io/zone: ";
  return node("e1", "cpu: 4, memory: 8Gi, pods: 9", zone + "east") +
         node("e2", "cpu: 4, memory: 8Gi, pods: 9", zone + "east") +
         node("w1", "cpu: 8, memory: 16Gi, pods: 9", zone + "west") +
         node("w2", "cpu: 8, memory: 16Gi, pods: 9, nvidia.com/gpu: 2", zone + "west",
              "taints: [{key: gpu, effect: NoSchedule}]");
}

inline std::string running(Text name, Text node, Text limits) {
  return pod(asking(limits) + ", nodeName: " + node, "name: " + name);
}

/// Runs in the scratch folder, with the nodes from a pipe. `files` are named a, b, c and so on.
inline std::string session(Text options, Text script, const std::vector<std::string>& files,
                           Text nodes = four_nodes()) {
  std::string name = "a";
  for (const std::string& text : files) {
    scratch_file(name, text);
    ++name[0];
  }
  return run_shell("cd '" + scratch_path("") + "' && cat | resource-query -L - " + options +
                       " -e '" + script + "' 2>&1",
                   nodes)
      .out;
}

/// What follows `before` on each line that has `key`, up to `after`.
inline std::string picked(Text output, Text key, Text before, Text after) {
  std::istringstream lines(output);
  std::string parts;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("ERROR")) return output;
    if (line.find(key) == std::string::npos) continue;
    const std::size_t start = line.find(before) + before.size();
    parts += (parts.empty() ? "" : ", ") + line.substr(start, line.find(after, start) - start);
  }
  return parts;
}

/// "0: job 1, 60: job 2"
inline std::string starts_in(Text output) { return picked(output, " started", "t=", " started"); }

inline void expect_has(Text output, Text part) {
  EXPECT_NE(output.find(part), std::string::npos) << output;
}

/// Three nodes of 4 cpus: a1 and a2 in the zone a, and b1 in b.
inline std::string three_nodes() {
  const auto one = [](Text name) {
    return node(name, "cpu: 4, memory: 8Gi, pods: 9", "host: " + name + ", zone: " + name[0]);
  };
  return one("a1") + one("a2") + one("b1");
}

/// On one line. `dump` is loaded along with the three nodes.
inline std::string on_three(Text dump, Text script, const std::vector<std::string>& files) {
  std::string output = session("", script, files, three_nodes() + dump);
  std::ranges::replace(output, '\n', ' ');
  return output.substr(0, output.size() - 1);
}

inline std::string candidates_of(Text manifest, Text dump = "") {
  return on_three(dump, "candidates a", {manifest});
}
inline std::string checked(Text manifest, Text dump = "") {
  return on_three(dump, "check a", {manifest});
}

}  // namespace rq::test
