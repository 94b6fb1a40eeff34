#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <memory>
#include <vector>

#include "capi/resource-query.h"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

constexpr const char* kMachine = "data/kube-high-lod.graphml";
constexpr const char* kPod = "data/pod.yaml";
constexpr const char* kNodes = "data/kubernetes/nodes.yaml";
constexpr const char* kPods = "data/kubernetes/pods.yaml";
constexpr const char* kRay = "data/kubernetes/ray-cluster.yaml";

using Pairs = std::vector<std::pair<const char*, const char*>>;

/// An engine whose calls return their output, or "ERROR: " and the last error.
class Caller {
 public:
  explicit Caller(const Pairs& options = {}) {
    for (const auto& [key, value] : options) EXPECT_EQ(set(key, value), "");
  }
  Caller(const Pairs& options, const char* file) : Caller(options) {
    EXPECT_EQ(load(contents_of(file)), "");
  }

  rq_engine* engine() { return engine_.get(); }
  std::string set(const char* key, const char* value) {
    return result(rq_set_option(engine(), key, value));
  }
  std::string load(std::string_view text, decltype(&rq_load) function = rq_load) {
    // With nothing after it, so that a sanitizer sees any reading beyond the end.
    const std::vector<char> bytes(text.begin(), text.end());
    return result(function(engine(), bytes.data(), bytes.size()));
  }
  std::string match(const char* operation, std::string_view text) {
    const std::vector<char> bytes(text.begin(), text.end());
    return result(rq_match(engine(), operation, bytes.data(), bytes.size(), &id, &start));
  }
  /// "STATUS ID START"
  std::string verdict(const char* operation, std::string_view text) {
    match(operation, text);
    return std::to_string(status) + " " + std::to_string(id) + " " + std::to_string(start);
  }
  std::string cancel(std::int64_t job) { return result(rq_cancel(engine(), job)); }
  std::string explain(const char* format, std::string_view text) {
    return result(rq_explain(engine(), format, text.data(), text.size()));
  }
  std::string run(std::vector<const char*> words, const char* input = nullptr,
                  const char* format = "text") {
    words.push_back(nullptr);
    return result(
        rq_run(engine(), format, words.data(), input, input == nullptr ? 0 : std::strlen(input)));
  }
  std::string statistics() { return result(rq_statistics(engine())); }
  std::string warnings() {
    std::string lines;
    for (std::size_t i = 0; const char* const line = rq_warning(engine(), i); ++i) {
      lines.append(line).push_back('\n');
    }
    return lines;
  }

  int status = 0;
  std::int64_t id = 0;
  std::int64_t start = 0;

 private:
  std::string result(int returned) {
    status = returned;
    std::size_t size = 0;
    const char* const output = rq_output(engine(), &size);
    const std::string error = rq_last_error(engine());
    EXPECT_EQ(status == RQ_ERROR, !error.empty());
    EXPECT_EQ(output[size], '\0');
    return (error.empty() ? "" : "ERROR: " + error) + std::string(output, size);
  }

  std::unique_ptr<rq_engine, decltype(&rq_free)> engine_{rq_new(), rq_free};
};

void expect_within(const std::string& text, const std::string& piece) {
  EXPECT_NE(text.find(piece), std::string::npos) << "no '" << piece << "' in: " << text;
}

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string job_of(const std::string& type, int count) {
  return "{version: 9999, resources: [{type: slot, count: 1, label: s, with: [{type: " + type +
         ", count: " + std::to_string(count) +
         "}]}], tasks: [{command: [a], slot: s, count: {per_slot: 1}}],"
         " attributes: {system: {duration: 100}}}";
}

std::string two_cores_in_hwloc() {
  const auto object = [](const std::string& type, int cpus, const std::string& content) {
    const std::string set = "'0x" + std::to_string(cpus) + "'";
    return "<object type='" + type + "' os_index='" + (cpus == 2 ? "1" : "0") + "' cpuset=" + set +
           " complete_cpuset=" + set + " nodeset='0x1' complete_nodeset='0x1'>" + content +
           "</object>";
  };
  const auto core = [&](int cpus) { return object("Core", cpus, object("PU", cpus, "")); };
  return "<topology version='2.0'>" +
         object("Machine", 3, object("NUMANode", 3, "") + core(1) + core(2)) + "</topology>";
}

std::string what_crashes_libhwloc() {
  return with(two_cores_in_hwloc(), "complete_cpuset='0x1'", "");
}

TEST(CApi, PlacesAsTheProgramDoesUnderEachOption) {
  const struct {
    const char* machine;
    const char* job;
    Pairs options;
  } cases[] = {
      {kMachine, kPod, {}},
      {kMachine, kPod, {{"match-policy", "high"}, {"match-format", "rv1"}}},
      {kMachine, kPod, {{"match-format", "jgf"}, {"traverser-policy", "flexible"}}},
      {kMachine, kPod, {{"load-allowlist", "node,socket,core,gpu,memory"}}},
      {kMachine, kPod, {{"divisible", "memory"}, {"prune-filters", "ALL:gpu,ALL:core"}}},
      {"data/power-and-bandwidth.graphml", "data/power-job.yaml", {{"match-subsystems", "ALL"}}},
      {kNodes, "data/kubernetes/pod.yaml", {{"topology", "zone"}, {"load-format", "kubernetes"}}},
  };
  for (const auto& [machine, job, options] : cases) {
    std::string arguments = std::string("-L ") + machine + " -e 'match allocate " + job + "'";
    for (const auto& [key, value] : options) arguments += std::string(" --") + key + "=" + value;
    const std::string printed = run_program(arguments).out;
    Caller caller(options, machine);
    EXPECT_EQ(caller.match("allocate", contents_of(job)), printed.substr(0, printed.find("INFO: ")))
        << arguments;
    EXPECT_EQ(caller.id, 1) << arguments;
  }
}

TEST(CApi, LoadsEveryFormatFromMemory) {
  const std::string machines[] = {
      contents_of("data/small.jgf.json"),
      contents_of("data/small.r.json"),
      contents_of("data/traces/openb-nodes.csv"),
      run_shell("gzip <data/small.graphml").out,
      two_cores_in_hwloc(),
  };
  for (const std::string& machine : machines) {
    Caller caller;
    EXPECT_EQ(caller.load(machine), "");
    EXPECT_EQ(caller.verdict("allocate", job_of("core", 1)), "0 1 0") << machine;
  }
}

TEST(CApi, EachOperationGivesItsStatusIdAndStart) {
  Caller caller({}, kMachine);
  const std::string all = job_of("node", 29);
  const std::string too_many = job_of("node", 30);
  EXPECT_EQ(caller.verdict("without_allocating", all), "0 0 0");
  EXPECT_EQ(caller.verdict("allocate", all), "0 1 0");
  EXPECT_EQ(caller.verdict("without_allocating_future", all), "0 0 100");
  EXPECT_EQ(caller.verdict("allocate_orelse_reserve", all), "0 2 100");
  EXPECT_EQ(caller.verdict("allocate", all), "1 0 -1");
  EXPECT_EQ(caller.verdict("allocate_with_satisfiability", all), "1 0 -1");
  EXPECT_EQ(caller.verdict("allocate_with_satisfiability", too_many), "2 0 -1");
  EXPECT_EQ(caller.verdict("satisfiability", too_many), "2 0 -1");
  EXPECT_EQ(caller.verdict("satisfiability", all), "0 0 -1");
  EXPECT_EQ(caller.match("satisfiability", all), "");
  EXPECT_EQ(caller.verdict("allocate", "["), "-1 0 -1");

  EXPECT_EQ(caller.cancel(1), "");
  EXPECT_EQ(caller.cancel(1), "ERROR: nonexistent job 1");
  EXPECT_EQ(caller.verdict("allocate", all), "0 6 0");
  const std::string statistics = caller.statistics();
  expect_within(statistics, R"({"matched": {"count": 3,)");
  expect_within(statistics, R"("node": {"used": 29, "total": 29,)");
}

TEST(CApi, ExplainsAManifestBesideRunningPods) {
  Caller caller({}, kNodes);
  const std::string ray = contents_of(kRay);
  expect_within(caller.explain("json", ray), R"("fits": "now")");
  EXPECT_EQ(caller.load(contents_of(kPods), rq_load_pods), "");
  const Outcome program =
      run_program(std::string("-L ") + kNodes + " --pods " + kPods + " -e 'explain " + kRay + "'");
  EXPECT_EQ(caller.explain("text", ray), with(program.out, kRay, "jobspec"));
  expect_within(caller.explain("text", ray), "in the way: job 2 (shop/inference)");
  EXPECT_EQ(caller.verdict("allocate", ray), "1 0 -1");
  EXPECT_EQ(caller.cancel(2), "");
  caller.match("allocate", ray);
  EXPECT_EQ(caller.status, RQ_OK);

  Caller in_one_zone({{"topology", "zone"}, {"gang-within", "zone"}}, kNodes);
  expect_within(in_one_zone.explain("text", ray), "in one zone");
  expect_within(in_one_zone.explain("text", job_of("unicorn", 1)), "can never fit");
}

TEST(CApi, ObjectsGiveManifestsTheirClasses) {
  Caller caller({}, kNodes);
  const std::string pod =
      with(contents_of("data/kubernetes/pod.yaml"), "spec:\n", "spec:\n  runtimeClassName: vm\n");
  EXPECT_EQ(caller.load("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm},"
                        " overhead: {podFixed: {cpu: 500m}}}",
                        rq_load_objects),
            "");
  EXPECT_EQ(caller.warnings(), "");
  expect_within(caller.explain("text", with(pod, "2500m", "900")), "900500m cpu");
  EXPECT_EQ(caller.load(contents_of("data/kubernetes/queues.yaml"), rq_load_objects), "");
  expect_within(caller.explain("text", pod), "the queue '");
}

TEST(CApi, WarningsAreThoseOfTheLastCall) {
  Caller caller({{"prune-filters", "ALL:unicorn"}}, kNodes);
  EXPECT_EQ(caller.warnings(), "--prune-filters: the machine has no 'unicorn'\n");
  const std::string elastic = with(contents_of(kRay), "replicas: 3", "replicas: 50");
  caller.explain("json", elastic);
  expect_within(caller.warnings(), "of its 51 pods");
  caller.match("allocate", elastic);
  expect_within(caller.warnings(), "of its 51 pods");
  caller.statistics();
  EXPECT_EQ(caller.warnings(), "");
}

TEST(CApi, BadCallsAreErrorsThatChangeAndPrintNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Caller caller;
  const std::string machine = contents_of(kMachine);
  const std::string pod = contents_of(kPod);
  const auto error_of = [&](int status) {
    return status == RQ_ERROR ? "ERROR: " + std::string(rq_last_error(caller.engine())) : "";
  };
  const std::pair<std::string, std::string> cases[] = {
      {caller.match("allocate", pod), "call rq_load first"},
      {caller.cancel(1), "call rq_load first"},
      {caller.explain("text", pod), "call rq_load first"},
      {caller.statistics(), "call rq_load first"},
      {caller.load("", rq_load_pods), "call rq_load first"},
      {caller.set("match-polcy", "low"), "did you mean 'match-policy'?"},
      {caller.set("match-policy", "lo"), "ERROR: match-policy: "},
      {caller.set("match-format", "xml"), "ERROR: match-format: "},
      {caller.set("load-format", "xml"), "ERROR: load-format: "},
      {caller.set("traverser-policy", "odd"), "ERROR: traverser-policy: "},
      {caller.set("max-vertices", "0"), "not a whole number"},
      {caller.set(nullptr, ""), "the key is NULL"},
      {caller.set("topology", nullptr), "the value is NULL"},
      {caller.load(""), "ERROR: machine: the file is empty"},
      {caller.load(machine.substr(0, machine.size() / 2)), "ERROR: machine:"},
      {caller.load(what_crashes_libhwloc()), "libhwloc cannot read"},
      {error_of(rq_load(caller.engine(), nullptr, 1)), "the buffer is NULL"},
      {caller.set("max-file-size", "100"), ""},
      {caller.load(machine), "ERROR: machine: "},
      {caller.set("max-file-size", "100000") + caller.set("max-vertices", "9"), ""},
      {caller.load(machine), "--max-vertices"},
      {caller.set("max-vertices", "100000") + caller.set("divisible", "unicorn"), ""},
      {caller.load(machine), "unknown type 'unicorn'"},
      {caller.set("divisible", ""), ""},
      {caller.load(machine), ""},
      {caller.load(machine), "has a machine already"},
      {caller.set("match-policy", "low"), "before rq_load"},
      {caller.load(contents_of(kPods), rq_load_pods), "not loaded from Kubernetes nodes"},
      {caller.match("alocate", pod), "did you mean 'allocate'?"},
      {caller.match(nullptr, pod), "the operation is NULL"},
      {caller.match("allocate", with(pod, "count: 2", "count: -2")), "ERROR: jobspec:15: "},
      {caller.match("allocate", job_of("unicorn", 1)), "unicorn"},
      {caller.explain("yaml", pod), "unknown format 'yaml'"},
  };
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  for (const auto& [result, expected] : cases) {
    EXPECT_EQ(result.starts_with("ERROR: "), !expected.empty()) << result << expected;
    expect_within(result, expected);
  }
  EXPECT_EQ(caller.match("allocate", pod), Caller({}, kMachine).match("allocate", pod));
  EXPECT_EQ(caller.id, 1);
}

TEST(CApi, ANullEngineIsAnError) {
  std::size_t size = 1;
  EXPECT_EQ(rq_statistics(nullptr), RQ_ERROR);
  EXPECT_STREQ(rq_last_error(nullptr), "the engine is NULL");
  EXPECT_STREQ(rq_output(nullptr, &size), "");
  EXPECT_EQ(size, 0U);
  EXPECT_EQ(rq_warning(nullptr, 0), nullptr);
  rq_free(nullptr);
  EXPECT_EQ(run_program("--version").out, "resource-query " + std::string(rq_version()) + "\n");
}

TEST(CApi, TheCallersSignalHandlersDoNotSeeLibhwlocCrash) {
  // Shared with the child process.
  static volatile int* calls = nullptr;
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  calls = static_cast<int*>(page);
  struct sigaction ours {};
  struct sigaction before[2];
  ours.sa_handler = [](int) {
    *calls = 1;
    _exit(1);
  };
  sigaction(SIGSEGV, &ours, &before[0]);
  sigaction(SIGABRT, &ours, &before[1]);
  expect_within(Caller().load(what_crashes_libhwloc()), "libhwloc cannot read");
  sigaction(SIGSEGV, &before[0], nullptr);
  sigaction(SIGABRT, &before[1], nullptr);
  EXPECT_EQ(+*calls, 0);
  munmap(page, 1);
}

TEST(CApi, EnginesOnTwoThreadsAreIndependent) {
  const auto work = [](const char* policy, const char* format) {
    std::string log;
    for (const auto& [machine, job] : Pairs{{kMachine, kPod}, {kNodes, kRay}}) {
      Caller caller({{"match-policy", policy}, {"match-format", format}}, machine);
      const std::string text = contents_of(job);
      for (int i = 0; i <= 140; ++i) {
        log += caller.match("allocate", text);
        if (i % 20 != 0) continue;
        log += caller.explain("text", text);
        log += caller.cancel(i / 2);
        log += caller.match(policy, text);
      }
      const std::string statistics = caller.statistics();
      log += statistics.substr(0, statistics.find(','));
    }
    log += Caller().load(contents_of("data/small.jgf.json"));
    return log;
  };
  // The threads come first, so that they meet over whatever is set up on first use.
  auto one = std::async(std::launch::async, work, "first", "jgf");
  auto other = std::async(std::launch::async, work, "high", "simple");
  const std::string first = one.get();
  const std::string high = other.get();
  EXPECT_TRUE(first == work("first", "jgf"));
  EXPECT_TRUE(high == work("high", "simple"));
  expect_within(first, "fits from time 3600");
  expect_within(high, "node28");
}

TEST(CApi, RunsTheCommandsOfThePrompt) {
  Caller caller;
  EXPECT_EQ(caller.run({"list"}), "ERROR: there is no machine yet; call rq_load first");
  ASSERT_EQ(rq_load_file(caller.engine(), kMachine), RQ_OK);
  EXPECT_EQ(rq_load_file(caller.engine(), kMachine), RQ_ERROR);
  std::string output = caller.run({"fill", kPod});
  output += caller.run({"submit", kPod});
  output += caller.run({"queue"});
  output += caller.run({"advance", "1h"}, nullptr, "json");
  EXPECT_EQ(output, run_program(std::string("-L ") + kMachine + " -e 'fill " + kPod + "; submit " +
                                kPod + "; queue; advance 1h --json'")
                        .out);
  // The refusal that ended `fill` used up an id.
  EXPECT_EQ(caller.verdict("allocate", contents_of(kPod)), "0 119 3600");
}

TEST(CApi, GivesACommandItsBufferForStandardInput) {
  Caller caller({{"pods", kPods}}, kNodes);
  const std::string job = contents_of("data/kubernetes/job.yaml");
  EXPECT_EQ(caller.run({"check", "-"}, job.c_str()),
            caller.run({"check", "data/kubernetes/job.yaml"}));
  EXPECT_EQ(caller.status, RQ_OK);
  caller.run({"check", "-"},
             "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: b, "
             "resources: {requests: {cpu: 999}}}]}}");
  EXPECT_EQ(caller.status, RQ_NO_MATCH);
  EXPECT_EQ(caller.run({"check", "-"}), "ERROR: -: no input was given");
  EXPECT_EQ(caller.run({}), "ERROR: no command was given");
}

TEST(CApi, StopsACommandWhenInterrupted) {
  Caller caller({}, kMachine);
  // Each line is a command of its own, and the first waits for the pipe.
  const std::string pipe = scratch_path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::string script = "cat " + pipe + "\nfill " + kPod + "\n";
  auto output = std::async(std::launch::async, [&] {
    return caller.run({"source", "-"}, script.c_str());
  });
  std::ofstream writer(pipe);
  rq_interrupt(caller.engine());
  writer.close();
  EXPECT_EQ(output.get(), "");
  EXPECT_NE(caller.run({"fill", kPod}).find("116 jobs"), std::string::npos);
}

}  // namespace
}  // namespace rq::test
