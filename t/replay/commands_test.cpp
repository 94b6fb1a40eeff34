#include <fmt/core.h>

#include "t/replay/replaying.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

Outcome run_commands(const std::string& commands, const std::string& options = "") {
  return run_program(options + " -e '" + commands + "'");
}

/// What `replay` writes to the file that `option` names.
std::string file_from(const std::string& option, const std::string& jobs, const std::string& rest) {
  const std::string path = scratch_path("result");
  const Outcome outcome = run_commands(
      fmt::format("replay {} {} {} {}", scratch_file("jobs.csv", jobs), rest, option, path));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return contents_of(path);
}

TEST(JobsCsv, HasBatsimsColumns) {
  EXPECT_EQ(
      file_from("--jobs-csv",
                "name,submit,run,estimate,cores\na,0,5,9,1\nb,0,30,20,1\nc,1,4,4,3\nd,2,1,1,5\n",
                "--cores 4"),
      "job_id,workload_name,profile,submission_time,requested_number_of_resources,requested_time,"
      "success,final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time,"
      "stretch,allocated_resources,consumed_energy,metadata,"
      "user,account,cores,nodes,gpus,recorded_start\n"
      "a,jobs.csv,default,0.000000,1,9.000000,1,COMPLETED_SUCCESSFULLY,0.000000,5.000000,5.000000,"
      "0.000000,5.000000,1.000000,0,-1,,,,1,,0,\n"
      "b,jobs.csv,default,0.000000,1,20.000000,0,COMPLETED_WALLTIME_REACHED,0.000000,20.000000,"
      "20.000000,0.000000,20.000000,1.000000,1,-1,,,,1,,0,\n"
      "c,jobs.csv,default,1.000000,3,4.000000,1,COMPLETED_SUCCESSFULLY,5.000000,4.000000,9.000000,"
      "4.000000,8.000000,2.000000,0 2-3,-1,,,,3,,0,\n"
      "d,jobs.csv,default,2.000000,5,1.000000,0,REJECTED,,,,,,,,-1,,,,5,,0,\n");
}

TEST(JobsCsv, GivesEachTasksSlowdown) {
  const std::string queues = scratch_file(
      "pool.yaml",
      "machine: {nodes: 1, cores: 4}\nqueues: [{name: q, pool: {concurrency: 1, cpu-limit: 2}}]");
  EXPECT_TRUE(has(file_from("--jobs-csv", "submit,run,cpus\n0,5,1\n0,5,4\n", "--queues " + queues),
                  "slowdown=3.000000 running_slowdown=2.000000 node=node0,"));
}

TEST(JobsCsv, EndsWithTheOwnerTheRecordAndAnyCauses) {
  const std::string csv = file_from(
      "--jobs-csv",
      "submit,start,run,user,account,cores,nodes,gpus\n0,0,9,,,1\n2,30,5,=ann,lab,0.5,1,2\n",
      "--cores 1 --causes");
  EXPECT_TRUE(has(csv, ",recorded_start,wait_held,"));
  EXPECT_TRUE(has(csv, ",-1,,'=ann,lab,0.5,1,2,30.000000,0.000000,"));
  EXPECT_TRUE(has(csv, ",wait_short_of_core\n"));
  EXPECT_TRUE(csv.ends_with(",7.000000\n")) << csv;
}

TEST(JobsCsv, KeepsNamesAsText) {
  const std::string csv =
      file_from("--jobs-csv",
                "name,submit,run,queue\n=1+1,0,1,@q\n-2,0,1\n\"+a,\"\"b\"\"\nc\",0,1\nx;=2,0,1\n",
                "--cores 4");
  for (const char* row :
       {"\n'=1+1,jobs.csv,'@q,", "\n'-2,", "\n\"'+a,\"\"b\"\"\nc\",", "\n\"x;=2\","}) {
    EXPECT_TRUE(has(csv, row));
  }
}

TEST(Report, KeepsNamesAsText) {
  const std::string jobs =
      scratch_file("<x>.csv",
                   "name,submit,run,memory,queue,<x>\n<x>&\",0,5,900,\"\"\"><x>\"\n<x>,0,5,900,b\n"
                   "<x>,0,5,9000,b\n");
  const std::string nodes =
      scratch_file("nodes.csv", "sn,cpu_milli,memory_mib,gpu\n<x>,4000,999,0\n");
  const std::string queues = scratch_file(
      "<x>.yaml", "queues: [{name: <x>, pool: {concurrency: 2, memory-limit: 1 GiB}}]");
  const std::string path = scratch_path("names.html");
  for (const std::string& command :
       {fmt::format("replay {} --queues {} --report {}", jobs, queues, path),
        fmt::format("compare {} easy {} --report {}", jobs, queues, path)}) {
    const Outcome outcome = run_commands(command, "-L " + nodes);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const std::string html = contents_of(path);
    EXPECT_TRUE(has(html, "&quot;&gt;&lt;x&gt;"));
    EXPECT_FALSE(has(html, "<x"));
  }
}

TEST(Report, StandsAloneAndDoesNotGrowWithTheJobs) {
  std::string jobs = "submit,run,cores\n";
  for (int i = 0; i < 30000; ++i) {
    jobs += fmt::format("{},{},{}\n", i * 9, 1 + i * 7 % 97, 1 + i % 11);
  }
  const std::string html = file_from("--report", jobs, "--cores 40 --policy easy");
  EXPECT_LT(html.size(), 150'000U);
  for (const std::string chart :
       {"Use over time", "Queue length", "Jobs by wait", "Gantt chart of the core leaves"}) {
    EXPECT_TRUE(has(html, "aria-label=\"" + chart + "\""));
  }
  for (const char* absent : {"<script", "<link", "://"}) EXPECT_FALSE(has(html, absent));
}

TEST(Report, ShowsOnlyTheLanesThatWereUsed) {
  const std::string html = file_from("--report", "submit,run,cores\n0,5,3\n", "--cores 1000000000");
  EXPECT_TRUE(has(html, "The 3 of 1000000000 core leaves that were used"));
  EXPECT_TRUE(has(html, "No job waited."));
}

TEST(ReplayCommand, ReadsEveryExampleGzippedOrNot) {
  const std::pair<std::string, std::string> cases[] = {
      {"small.swf", ""},
      {"small.csv", "-L data/small.graphml"},
      {"small.sacct", "-L data/small.graphml"},
      {"openb-pods.csv", "-L data/traces/openb-nodes.csv"}};
  for (const auto& [file, machine] : cases) {
    const std::string rest = fmt::format(
        " data/traces/{} | resource-query {} -e 'replay - --policy easy --json'", file, machine);
    const Outcome plain = run_shell("cat" + rest);
    EXPECT_EQ(plain.status, 0) << plain.err;
    EXPECT_TRUE(has(plain.out, "\"rejected\": 0, \"unfinished\": 0"));
    EXPECT_EQ(run_shell("gzip -c" + rest).out, plain.out);
  }
}

TEST(ReplayCommand, UsesTheQueuesOfTheCommandLine) {
  const std::string replay = "replay data/traces/small.swf";
  const std::string queues = " --queues data/traces/one-more-node.yaml";
  const std::string out = run_commands(replay, queues).out;
  EXPECT_TRUE(has(out, "Machine: 20 cores, easy by count"));
  EXPECT_EQ(out, run_commands(replay + queues).out);
}

TEST(ReplayCommand, AFailureLeavesFilesAsTheyWere) {
  const std::string jobs = scratch_file("kept.csv", "submit,run\n0,1\n");
  const std::string old = scratch_file("old.html", "old");
  const std::string fresh = scratch_path("fresh.csv");
  const std::string queues =
      scratch_file("bad.yaml", "queues: [{name: q, pool: {concurrency: 1}}]");
  const std::pair<std::string, std::string> cases[] = {
      {"--queues " + queues + " --report " + old + " --jobs-csv " + fresh, "a pool needs"},
      {"--jobs-csv " + old + " --report " + fresh + "/no/folder", "cannot write"},
      {"--jobs-csv " + fresh + " --report " + fresh, "also reads or writes that file"},
      {"--jobs-csv " + jobs, "also reads or writes that file"},
      {"--policy esay", "'easy'"},
      {"--reserve cores", "resources"}};
  for (const auto& [options, cause] : cases) {
    const Outcome outcome = run_commands(fmt::format("replay {} --cores 1 {}", jobs, options));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(has(outcome.err, cause));
    EXPECT_EQ(contents_of(old) + contents_of(jobs), "oldsubmit,run\n0,1\n");
    EXPECT_NE(run_shell("test -e " + fresh).status, 0);
  }
}

TEST(ReplayCommand, AScenarioKeepsToTheLimitsOfTheCommandLine) {
  const std::string jobs = scratch_file("one.csv", "submit,run\n0,1\n");
  scratch_file("big.graphml", contents_of("data/queues/150-cpus.graphml"));
  const struct {
    const char* machine;
    const char* option;
    const char* cause;
  } kCases[] = {{"{file: big.graphml}", "--max-vertices 100", "--max-vertices"},
                {"{nodes: 20, cores: 8}", "--max-vertices 100", "--max-vertices"},
                {"{nodes: 1, cores: 8, add-nodes: 20}", "--max-vertices 100", "--max-vertices"},
                {"{file: big.graphml}", "--max-file-size 100", "big.graphml: "},
                {"{nodes: 1, cores: 8}", "--max-file-size 20", "limited.yaml: "}};
  for (const auto& [machine, option, cause] : kCases) {
    const std::string queues =
        scratch_file("limited.yaml", fmt::format("machine: {}\nqueues: [{{name: q}}]", machine));
    const std::string replay = fmt::format("replay {} --queues {}", jobs, queues);
    EXPECT_EQ(run_commands(replay).status, 0) << machine;
    EXPECT_TRUE(has(run_commands(replay, option).err, cause)) << machine << ' ' << option;
  }
}

/// On one core they wait 0, 10 and 20 s. The first two are recorded as waiting 0 and 400.
std::string recorded_jobs() {
  return scratch_file(
      "recorded.csv",
      "submit,start,run,user,queue\n2024-01-31 23:59:50,2024-01-31 23:59:50,10,ann,a\n"
      "2024-01-31 23:59:50,2024-02-01 00:06:30,20,bob,b\n2024-02-01 00:00:00,,5,bob,b\n");
}

TEST(ReplayCommand, SaysHowFarItIsFromTheRecord) {
  const std::string replay = "replay " + recorded_jobs() + " --cores 1";
  const Outcome outcome = run_commands(replay);
  for (const char* part :
       {"for the 2 of 3 jobs that have a start time", "mean wait 5 s against 200 s (-97.5%)",
        "p95 10 s against 400 s", "50% agree", "correlation 1.00",
        "Ignored, for 3 jobs: the differences between the trace's 2 queues"}) {
    EXPECT_TRUE(has(outcome.out, part));
  }
  EXPECT_TRUE(has(outcome.err, "much shorter than the recorded ones"));
  EXPECT_TRUE(has(outcome.err, "(--events)"));
  EXPECT_TRUE(has(run_commands(replay + " --json").out, R"("recorded": {"overall": {"jobs": 2, )"));

  const std::string faithful = scratch_file("faithful.csv", "submit,start,run\n0,0,900\n0,910,5\n");
  EXPECT_EQ(run_commands("replay " + faithful + " --cores 1").err, "");
}

TEST(ReplayCommand, GroupsTheJobs) {
  const std::string json = run_commands("replay " + recorded_jobs() +
                                        " --cores 1 --by user,month --by size,length,queue --json")
                               .out;
  for (const char* part :
       {R"("user": [{"name": "bob", "jobs": 2,)", R"("month": [{"name": "2024-01", "jobs": 2,)",
        R"({"name": "2024-02", "jobs": 1,)", R"("size": [{"name": "1 core", "jobs": 3,)",
        R"("length": [{"name": "up to 1 min", "jobs": 3,)",
        R"("queue": [{"name": "b", "jobs": 2,)"}) {
    EXPECT_TRUE(has(json, part));
  }
}

TEST(ReplayCommand, HasNoFigureWhereNothingRan) {
  const std::string jobs = scratch_file("wide.csv", "submit,run,cores\n0,5,9\n");
  const std::string page = scratch_path("nothing.html");
  for (const std::string command : {"replay {} --report {}", "compare {} easy fcfs --report {}"}) {
    const std::string line =
        fmt::format(fmt::runtime(command), jobs, page) + " --cores 1 --causes --by user";
    const std::string json = run_commands(line + " --json").out;
    for (const std::string key :
         {"makespan", "throughput", "mean_wait", "max_wait", "use_core", "idle_core"}) {
      EXPECT_TRUE(has(json, "\"" + key + "\": null"));
    }
    EXPECT_FALSE(has(run_commands(line).out + contents_of(page), "nan"));
  }
}

TEST(CompareCommand, VariesKeysAndWritesEachScenariosJobs) {
  const std::string jobs = scratch_file("steady.csv", "submit,start,run\n0,3,10\n10,13,10\n");
  const Outcome outcome =
      run_commands(fmt::format("compare {} recorded --vary cores=1,2 --vary load=1,2 --jobs-csv {}",
                               jobs, scratch_path("each.csv")));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(has(outcome.out,
                  "cores=1 load=1 against the record: over 2 jobs, mean wait 0 s against 3 s"));
  // The submission, and the start.
  const std::pair<std::string, std::pair<int, int>> seconds[] = {{"recorded", {10, 13}},
                                                                 {"cores-1-load-1", {10, 10}},
                                                                 {"cores-1-load-2", {5, 10}},
                                                                 {"cores-2-load-2", {5, 5}}};
  for (const auto& [name, times] : seconds) {
    EXPECT_TRUE(
        has(contents_of(scratch_path("each-" + name + ".csv")),
            fmt::format(
                "\n2,steady.csv,default,{}.000000,1,10.000000,1,COMPLETED_SUCCESSFULLY,{}.000000,",
                times.first, times.second)));
  }
}

TEST(CompareCommand, SaysWhatItCannotDo) {
  const std::pair<std::string, std::string> cases[] = {
      {"esay", "fcfs, best-effort, easy, conservative"},
      {"recorded", "it has no start times"},
      {"--vary polcy=easy", "'policy'"},
      {"--vary order=random", "fair-share"},
      {"--vary cores", "KEY=A,B,C"},
      {"--vary cores=0", "from 1"},
      {"--vary half-life=1d", "needs the order fair-share"},
      {"--vary load=1 --vary load=2", "twice"},
      {"easy --load 0", "from 0.01 to 100"},
      {"easy --by usr", "'user'"},
      {"easy --from 2024-01-01", "the trace has none"}};
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = run_commands("compare data/traces/small.swf " + words);
    EXPECT_EQ(outcome.status, 1) << words;
    EXPECT_TRUE(has(outcome.err, cause));
  }
}

TEST(Prompt, OrdersByFairShareAndForeseesIt) {
  const std::string queues = scratch_file("fair.yaml", "queues: [{name: q, order: fair-share}]");
  const std::string submit = "submit data/queues/10-workers.yaml --runtime 10m --user ";
  const Outcome outcome =
      run_commands(fmt::format("{0}ann; {0}ann; {0}bob; queue --json 3; advance --idle", submit),
                   "-L data/queues/15-cpus.graphml --queues " + queues);
  EXPECT_TRUE(has(outcome.out, "\"expected_start\": 600"));
  EXPECT_TRUE(has(outcome.out, "t=600: job 3 started"));
  EXPECT_TRUE(has(outcome.out, "t=1200: job 2 started"));
}

TEST(CompareCommand, PrintsTheFiguresOfEachReplay) {
  const std::string wide = "99 0 -1 5 18 -1 -1 18 5 -1 1 1 1 -1 -1 -1 -1 -1\n";
  const std::string trace = scratch_file("wide.swf", contents_of("data/traces/small.swf") + wide);
  const std::string more = "data/traces/one-more-node.yaml";
  const std::string cap = "data/platform/cap-12.yaml";
  const std::string both =
      run_commands(fmt::format("compare {} easy {} {} --json", trace, more, cap)).out;
  for (const std::string& how :
       {std::string("--policy easy"), "--queues " + more, "--seed 7 --queues " + cap}) {
    const std::string alone = run_commands(fmt::format("replay {} {} --json", trace, how)).out;
    const std::size_t start = alone.find("\"overall\"");
    ASSERT_NE(start, std::string::npos);
    EXPECT_TRUE(has(both, alone.substr(start, alone.find(", \"refusals\"") - start)));
  }
}

}  // namespace
}  // namespace rq::test
