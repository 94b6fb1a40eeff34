// Random commands give the same output whether or not the site is saved and resumed among them.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/split.hpp"
#include "commands/arguments.hpp"
#include "commands/embedded.hpp"
#include "t/queue/fixtures.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

/// In options and commands, {a|b} is one of those words, {#} a small number and {job} a jobspec.
struct World {
  std::string_view options;
  std::string_view jobspecs;
  std::string_view nodes;
  std::vector<std::string_view> commands = {};
};

constexpr std::string_view kAnywhere[] = {
    "match {allocate|allocate_orelse_reserve|without_allocating} {job}",
    "match allocate_orelse_reserve {job}",
    "cancel {#}",
    "info {#}",
    "explain {job}",
    "advance {1|100|400|3000|1d}",
    "set-status {node} {up|up|down}",
    "set-property {node} {fast|perf_class}={1|2}",
    "{list|show|queue|find sched-now=allocated|instance list}",
    "{instance split 2|instance create a {job} -P low|instance destroy /a|instance destroy /part0}",
    "instance use {/|/|/|a|part0}",
    "{remove {node} true|list|list}"};

std::string expanded(std::string text, const World& world, Dice& dice) {
  for (std::size_t open = text.rfind('{'); open != std::string::npos; open = text.rfind('{')) {
    const std::size_t size = text.find('}', open) - open - 1;
    std::string choices = text.substr(open + 1, size);
    if (choices == "job") choices = world.jobspecs;
    if (choices == "node") choices = world.nodes;
    if (choices == "#") choices = std::to_string(dice.from(1, 12));
    const std::vector<std::string_view> words = split(choices, "|");
    text.replace(open, size + 2, words[dice.from(0, std::ssize(words) - 1)]);
  }
  return text;
}

/// Without the fractions, which are all times of matches.
std::string answer_to(Embedded& session, const std::string& command) {
  std::string text;
  try {
    const Embedded::Reply reply = session.run({split_commands(command).front(), false});
    text = fmt::format("{}{}", reply.output, fmt::join(reply.warnings, "\n"));
  } catch (const Error& error) {
    return std::string("ERROR: ") + error.what();
  }
  for (std::size_t at = text.find("0."); at != std::string::npos; at = text.find("0.", at + 1)) {
    text.erase(at + 1, text.find_first_not_of("0123456789", at + 2) - at - 1);
  }
  return text;
}

std::unique_ptr<Embedded> session_with(std::string_view settings) {
  SiteOptions options;
  for (std::string_view setting : split(settings, " ")) {
    const std::string_view name = take_until(setting, '=');
    if (name == "machine") {
      options.load_file = setting;
    } else {
      set_option(options, name, setting);
    }
  }
  Warnings warnings;
  return std::make_unique<Embedded>(options, nullptr, warnings);
}

void try_saves(const World& world) {
  constexpr int kCommands = 50;
  const std::string file = scratch_path("random.state");
  std::size_t answered = 0;
  const int seeds = seed_count() / 5;
  for (int seed = 1; seed <= seeds; ++seed) {
    Dice dice(seed);
    std::string log = expanded(std::string(world.options), world, dice);
    const std::unique_ptr<Embedded> plain = session_with(log);
    std::unique_ptr<Embedded> resumed = session_with(log);
    for (int i = 0; i < kCommands; ++i) {
      if (dice.one_in(8)) {
        log += "\nsave and resume";
        ASSERT_EQ(answer_to(*resumed, "save " + file), "") << log;
        ASSERT_NO_THROW(resumed = session_with("resume=" + file)) << log;
      }
      const bool is_own = !world.commands.empty() && !dice.one_in(3);
      const std::span<const std::string_view> some =
          is_own ? std::span(world.commands) : std::span<const std::string_view>(kAnywhere);
      const std::string command =
          expanded(std::string(some[dice.from(0, std::ssize(some) - 1)]), world, dice);
      log += '\n' + command;
      const std::string expected = answer_to(*plain, command);
      ASSERT_EQ(answer_to(*resumed, command), expected) << log;
      answered += expected.starts_with("ERROR") ? 0 : 1;
    }
  }
  EXPECT_GT(answered, seeds * kCommands / 2);
}

TEST(RandomSaves, Matching) {
  try_saves(
      {"machine=data/small.{graphml|jgf.json|r.json} match-format={simple|jgf|rv1} "
       "match-policy={first|first|high|lonodex|variation|pack|locality}",
       "data/queues/5-workers.yaml|data/queues/elastic.yaml|data/pod.yaml", "node0|node1"});
}

TEST(RandomSaves, PoolsAndSubsystems) {
  try_saves(
      {"machine=data/power-and-bandwidth.graphml match-subsystems=ALL "
       "match-policy={first|low}",
       "data/power-job.yaml|data/queues/10-workers.yaml", "node0|node1|node5"});
}

TEST(RandomSaves, Queues) {
  std::string files;
  for (const std::string_view policy : {"fcfs", "best-effort", "easy", "conservative"}) {
    for (const std::string_view order : {"submission", "fair-share", "largest"}) {
      const std::string both = fmt::format(
          "policy: {}, order: {}, cohort: lab, borrow: true, reclaim: any, preempt: own-queue",
          policy, order);
      files += '|' + scratch_file(fmt::format("{}-{}.yaml", policy, order),
                                  fmt::format("queues:\n- {{name: a, quota: {{core: 10}}, {0}}}\n"
                                              "- {{name: b, quota: {{core: 5}}, {0}, "
                                              "retry: {{limit: 2, backoff: 200}}}}\n",
                                              both));
    }
  }
  const std::string options = "machine=data/queues/15-cpus.graphml queues={" + files + "}";
  try_saves({options,
             "data/queues/5-workers.yaml|data/queues/elastic.yaml|data/queues/10-workers.yaml",
             "node0|node1|node2",
             {"submit {job} --queue {a|b} --priority {0|0|1} --runtime {300|900|2h} --user {x|y}",
              "submit {job} --queue {a|b} --runtime {300|900|2h} --account {p|q}",
              "resize {#} {5|7|10}", "advance {100|300|700}", "queue --json"}});
}

TEST(RandomSaves, Kubernetes) {
  try_saves(
      {"machine=data/kubernetes/nodes.yaml pods=data/kubernetes/pods.yaml "
       "{objects=data/kubernetes/{queues|flavors}.yaml|match-policy=spread} "
       "{topology=topology.kubernetes.io/zone|match-policy=pack}",
       "data/kubernetes/job.yaml|data/kubernetes/pod.yaml|data/kubernetes/ray-cluster.yaml",
       "cpu-east-1|cpu-west-2|gpu-east-1",
       {"submit {job} --runtime {300|2h}", "submit {job} --queue {experiments|production}",
        "check data/kubernetes/shop.yaml {job}", "drain {node}",
        "{pending|drain --each|quota|queue --json}", "add-nodes 1 --like {node}",
        "resize {#} {1|2|3}", "match allocate {job}"}});
}

TEST(RandomSaves, Volcano) {
  const auto queue = [](std::string_view name, int weight) {
    return fmt::format(
        "---\napiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\nmetadata:\n  name: {}\n"
        "spec:\n  weight: {}\n",
        name, weight);
  };
  const std::string options = "machine=data/kubernetes/nodes.yaml objects=" +
                              scratch_file("volcano.yaml", queue("a", 1) + queue("b", 3));
  try_saves({options,
             "data/kubernetes/job.yaml|data/kubernetes/pod.yaml|data/kubernetes/ray-cluster.yaml",
             "cpu-east-1|gpu-east-1",
             {"submit {job} --queue {a|b} --runtime {300|2h}", "submit {job} --queue {a|b}",
              "resize {#} {1|2|3}", "{quota|queue --json}"}});
}

TEST(RandomSaves, Slurm) {
  std::string options = "machine=data/slurm/{slurm|largest-first}.conf user=bo";
  for (const auto& file : std::filesystem::directory_iterator("data/slurm/state")) {
    options += " state=" + file.path().string();
  }
  try_saves(
      {options,
       "data/slurm/train.sh|data/slurm/ocean.sh",
       "c01|c07|g1",
       {"submit {job} --runtime {300|2h} --user {bo|cy|stranger}",
        "submit --sbatch '-n {1|8|64} -t {10|120} {-q urgent|--array=1-3%2|-N 1|-b now+1hour}'",
        "advance {40|400|1h|5h}", "{queue|forecast|list}", "cancel 70{1|2|3|4|5|6|7}"}});
}

}  // namespace
}  // namespace rq::test
