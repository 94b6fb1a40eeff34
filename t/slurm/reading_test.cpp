// Configurations, listings and scripts.
#include <fmt/core.h>

#include <filesystem>

#include "slurm/cluster.hpp"
#include "slurm/sbatch.hpp"
#include "state/saved.hpp"
#include "t/slurm/cluster.hpp"

namespace rq::test {
namespace {

using namespace slurm;

Cluster cluster_of(const std::string& conf, const std::vector<Input>& state = {}) {
  Warnings warnings;
  return read_cluster({"slurm.conf", conf}, state, warnings);
}

JobOptions options_of(const std::string& script) {
  const Input input{"job.sh", script};
  return read_job_options(&input);
}

TEST(SlurmValues, TimesAreRoundedUpToMinutes) {
  const std::pair<const char*, Time> cases[] = {
      {"90", 5400},      {"0:01", 60},        {"1:00:01", 3660},     {"2-12", 216'000},
      {"1-2:3", 93'780}, {"1-2:3:4", 93'840}, {"infinite", kForever}};
  for (const auto& [text, seconds] : cases) EXPECT_EQ(parse_minutes(text), seconds) << text;
  for (const char* const text : {"", "90m", "1:2:3:4", "-5", "1-", "1::2"}) {
    EXPECT_THROW(parse_minutes(text), Error) << text;
  }
}

TEST(SlurmValues, SizesAreInMebibytes) {
  EXPECT_EQ(parse_mib("2gb"), 2048);
  EXPECT_EQ(parse_mib("1500K"), 2);
  EXPECT_EQ(parse_mib("187.50G", Fractions::kAllowed), 192'000);
  for (const char* const text : {"1.5G", "G", "-1", "nan", "1e3", "99999999P"}) {
    EXPECT_THROW(parse_mib(text), Error) << text;
  }
}

TEST(SlurmValues, BracketsMultiplyAndNamesSortByNumber) {
  EXPECT_EQ(expand_hosts("r[1-2]-n[08,10],x"),
            (std::vector<std::string>{"r1-n08", "r1-n10", "r2-n08", "r2-n10", "x"}));
  EXPECT_THROW(expand_hosts("a[1-1000]b[1-1000]"), Error);
  EXPECT_EQ(cluster_of("NodeName=n10,n9,m2,n1b").config.names_of(NodeSet(4, 15)),
            (std::vector<std::string>{"m2", "n1b", "n9", "n10"}));
}

TEST(SlurmValues, BeginCountsFromNow) {
  const Time noon = parse_date(kNoon);
  EXPECT_EQ(parse_begin("now+90minutes", noon), noon + 5400);
  EXPECT_EQ(date_text(parse_begin("9:30am", noon)), "2025-03-11T09:30:00");
  EXPECT_EQ(date_text(parse_begin("teatime", noon)), "2025-03-10T16:00:00");
  EXPECT_EQ(date_text(parse_begin("2025-04-01", noon)), "2025-04-01T00:00:00");
}

TEST(SlurmConf, DefaultsAccumulateAndKeysIgnoreCase) {
  const Config config =
      cluster_of(
          "nodename=DEFAULT sockets=2 RealMemory=900 # small\nNodeName=default CoresPerSocket=3 "
          "\\\n ThreadsPerCore=2\n"
          "NodeName=a MemSpecLimit=100 CoreSpecCount=1\nNodeName=b CPUs=6 Feature=\"x,y\"\n"
          "NodeSet=set Feature=y\nPartitionName=p Nodes=set Priority=7\n")
          .config;
  EXPECT_EQ(config.nodes[0].cpus(), 10);
  EXPECT_EQ(config.nodes[0].memory, 800);
  EXPECT_EQ(config.nodes[1].cpus(), 6);
  EXPECT_EQ(config.names_of(config.partitions[0].nodes), std::vector<std::string>{"b"});
  EXPECT_EQ(config.partitions[0].tier, 7);
}

TEST(SlurmConf, FaultsHaveFileLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"NodeName=a\nNodeName=b CPUs=many",
       "slurm.conf:2: CPUs: 'many' is not a whole number from 0 to 65533"},
      {"NodeName=a\n\nNodeName=a", "slurm.conf:3: there is already a node named 'a'"},
      {"NodeName=a\nPartitionName=p Nodes=b", "slurm.conf:2: Nodes: there is no node 'b'"},
      {"NodeName=a\njust words", "slurm.conf:2: expected KEY=VALUE, not 'just words'"},
      {"NodeName=a[1-300000]", "slurm.conf:1: NodeName: a list may name at most 200000 nodes"},
      {"NodeName=DEFAULT NodeName=a", "slurm.conf:1: the line has NodeName twice"},
      {"ClusterName=x", "slurm.conf: it has no NodeName"}};
  for (const auto& one : cases) EXPECT_EQ(refusal([&] { cluster_of(one.first); }), one.second);
}

TEST(SlurmConf, IncludedFilesAreFoundBesideItAndKeepTheirNames) {
  scratch_file("more.conf", "\nPriorityWeightAge=lots\n");
  EXPECT_TRUE(error_of([] {
                SlurmSession(four_nodes("Include /etc/slurm/more.conf"));
              }).starts_with("more.conf:2: PriorityWeightAge"));
  EXPECT_TRUE(error_of([] {
                SlurmSession(four_nodes("Include slurm.conf"));
              }).ends_with("does a file include itself?"));
  EXPECT_TRUE(error_of([] {
                SlurmSession(four_nodes("Include absent.conf"));
              }).starts_with("slurm.conf:1: Include: there is no file"));
}

TEST(SlurmConf, SwitchesMayNotFormALoop) {
  EXPECT_EQ(error_of([] {
              SlurmSession(four_nodes("TopologyPlugin=topology/tree"), {},
                           "SwitchName=a Switches=b\nSwitchName=b Switches=a");
            }),
            "topology.conf:1: the switches form a loop, or over 30 levels");
}

/// The pattern with each number from 1 in its braces.
std::string numbered(std::string_view pattern, int count) {
  std::string text;
  for (int number = 1; number <= count; ++number) {
    text += fmt::format(fmt::runtime(pattern), number);
  }
  return text;
}

TEST(SlurmConf, ShortFilesThatWouldTakeMuchMemoryAreRefused) {
  const auto fault_of = [](const std::string& conf, const std::string& state = "") {
    return refusal([&] {
      cluster_of(conf, state.empty() ? std::vector<Input>() : std::vector<Input>{{"s", state}});
    });
  };
  EXPECT_EQ(
      fault_of("NodeName=n[1-10000] Feature=" + numbered("f{},", 500)),
      "slurm.conf:1: the features and generic resources of all nodes would take over 256 MiB");
  EXPECT_EQ(fault_of("NodeName=n[1-10000]\n" + numbered("PartitionName=p{} Nodes=ALL\n", 500)),
            "slurm.conf: the partitions of all nodes would take over 256 MiB");
  EXPECT_EQ(fault_of("NodeName=a", "Name|Priority" + numbered("|c{}", 199)),
            "s:1: a table may have 200 columns");
  EXPECT_EQ(fault_of("NodeName=a", "Cluster - 'c':QOS=" + numbered("q{},", 5001)),
            "s:1: QOS: there may be 5000 QOS");
  EXPECT_EQ(error_of([] {
              SlurmSession(four_nodes("TopologyPlugin=topology/tree"), {},
                           numbered("SwitchName=a{} Nodes=n1\n", 1000) +
                               numbered("SwitchName=b{} Switches=a[1-1000]\n", 201));
            }),
            "topology.conf:1201: a tree may have at most 200000 links between switches");
}

TEST(SlurmConf, GresConfGivesTypes) {
  SlurmSession session(
      "NodeName=g[1-2] CPUs=4 Gres=gpu:2\nPartitionName=p Nodes=ALL Default=YES", {}, "",
      "NodeName=g2 Name=gpu Type=old File=/dev/a0\nNodeName=g2 Name=gpu Type=new Count=1");
  EXPECT_EQ(session.ask("--gres=gpu:new"), "now g2 1");
  EXPECT_TRUE(session.ask("--gres=gpu:new:2").starts_with("never"));
}

TEST(SlurmConf, WhatIsNotFollowedIsNamedOnceAndMakesItsAnswersUnknown) {
  EXPECT_EQ(
      SlurmSession(four_nodes("CacheGroups=0\nFastSchedule=1\nSchedulerParameters=bf_continue"))
          .warnings,
      Warnings());
  SlurmSession plugin(four_nodes("JobSubmitPlugins=lua"));
  ASSERT_EQ(plugin.warnings.size(), 1U);
  EXPECT_NE(plugin.warnings[0].find("slurm.conf:1: JobSubmitPlugins=lua is not followed"),
            std::string::npos);
  EXPECT_EQ(plugin.ask("-n 1"), "unknown");
  EXPECT_EQ(plugin.ask("-c 9"), "unknown");

  SlurmSession one(four_nodes() + "PartitionName=owned Nodes=n1 ExclusiveUser=YES");
  EXPECT_EQ(one.ask("-n 1"), "now n1 1");
  EXPECT_EQ(one.ask("-p owned"), "unknown");
  EXPECT_TRUE(one.ask("-p owned --mem=1T").starts_with("never"));
  EXPECT_EQ(one.ask("--switches=1"), "unknown");

  SlurmSession gang(four_nodes("PreemptMode=GANG"));
  gang.submit("-N 4 --exclusive");
  EXPECT_EQ(gang.ask("-n 1"), "unknown");
}

TEST(SlurmConf, ASlipInAKeyThatMattersIsPointedOut) {
  const SlurmSession session(four_nodes("PriorityWeigthAge=5"));
  ASSERT_EQ(session.warnings.size(), 1U);
  EXPECT_TRUE(session.warnings[0].ends_with("did you mean 'PriorityWeightAge'?"));
}

TEST(SlurmScript, DirectivesEndAtTheFirstCommand) {
  const JobOptions options = options_of(
      "#!/bin/sh\n#SBATCH -n2 -J 'a b' # why\n\n##SBATCH -n 3\n #SBATCH -n 4\n#SBATCH --cpus-per-t "
      "5 -HO\nls\n#SBATCH -n 6\n");
  EXPECT_EQ(options.shape.tasks, 2);
  EXPECT_EQ(options.shape.cpus_per_task, 5);
  EXPECT_EQ(options.name, "a b");
  EXPECT_TRUE(options.is_held && options.shape.overcommits);
}

TEST(SlurmScript, WhatIsTypedComesLast) {
  const Input script{"job.sh", "#!/bin/sh\n#SBATCH -t 5 -n 2 --mem=1G\n"};
  const JobOptions options = read_job_options(&script, "-t 7 --mem-per-cpu=10");
  EXPECT_EQ(options.limit, 420);
  EXPECT_EQ(options.shape.tasks, 2);
  EXPECT_EQ(options.shape.memory, (Memory{Memory::kCpu, 10}));
}

TEST(SlurmScript, FaultsHaveFileLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"--tiem=5", "sbatch has no option '--tiem'; did you mean 'time'?"},
      {"-t", "--time needs a value"},
      {"--mem=1G --mem-per-cpu=1G",
       "--mem-per-cpu: --mem, --mem-per-cpu and --mem-per-gpu exclude each other"},
      {"-N 4-2", "--nodes: the range of nodes runs backwards"},
      {"-a 1-9999999", "--array: an array may have at most 2000000 tasks"},
      {"-J 'open", "a quote is not closed"}};
  for (const auto& one : cases) {
    EXPECT_EQ(refusal([&] { options_of(fmt::format("#!/bin/sh\n#SBATCH {}\n", one.first)); }),
              std::string("job.sh:2: ") + one.second);
  }
}

constexpr const char* kRunningText =
    "JobId=7 JobName=a Nodes=n4\n UserId=bob(5) JobState=RUNNING TimeLimit=02:00:00 Partition=all\n"
    " StartTime=2025-03-10T11:00:00 EndTime=2025-03-10T13:00:00 NodeList=n[1-2] NumNodes=2 "
    "NumCPUs=5\n"
    " Comment=Nodes=n3 CPU_IDs=0-3\n  Nodes=n1 CPU_IDs=0-3 Mem=100 GRES=\n  Nodes=n2 CPU_IDs=2 "
    "Mem=100 GRES=\n";

TEST(SlurmState, RunningJobsHoldTheirSharesUntilTheirLimits) {
  SlurmSession session(
      four_nodes(),
      {kRunningText, "NodeName=n3 CPUTot=4 State=IDLE+DRAIN Reason=bad State=IDLE\n"});
  EXPECT_EQ(session.ask("-c 3"), "now n2 3");
  EXPECT_EQ(session.ask("-N 2 -c 4"), "3600 n[1-2] 8 Resources");
  EXPECT_EQ(session.ask("-w n3"), "blocked ReqNodeNotAvail, UnavailableNodes:n3");
  EXPECT_EQ(session.submit("-n 1"), 8);
}

TEST(SlurmState, JsonSaysWhatTheTextSays) {
  const Time start = parse_date("2025-03-10T11:00:00");
  const Time unix_start = start - (local_date(start) - start);
  const std::string jobs = fmt::format(
      R"({{"jobs": [{{"job_id": 7, "name": "a", "user_name": "bob", "job_state": ["RUNNING"], "partition": "all",
          "time_limit": {{"set": true, "infinite": false, "number": 120}}, "start_time": {}, "nodes": "n[1-2]",
          "job_resources": {{"nodes": {{"allocation": [
            {{"name": "n1", "memory": {{"allocated": 100}}, "sockets": [{{"cores": [{{"status": ["ALLOCATED"]}},
              {{"status": ["ALLOCATED"]}}, {{"status": ["ALLOCATED"]}}, {{"status": ["ALLOCATED", "IN_USE"]}}]}}]}},
            {{"name": "n2", "memory": {{"allocated": 100}}, "sockets": [{{"cores": [{{"status": ["UNALLOCATED"]}},
              {{"status": ["ALLOCATED"]}}]}}]}}]}}}}}}]}})",
      unix_start);
  SlurmSession session(
      four_nodes(),
      {jobs, R"({"nodes": [{"name": "n3", "cpus": 4, "state": ["IDLE", "DRAIN"]}]})",
       R"({"partitions": [{"name": "all", "maximums": {"time": {"set": true, "infinite": false, "number": 90}}}]})"});
  EXPECT_EQ(session.ask("-c 3"), "now n2 3");
  EXPECT_EQ(session.ask("-N 2 -c 4"), "3600 n[1-2] 8 Resources");
  EXPECT_EQ(session.ask("-t 91"), "blocked PartitionTimeLimit");
}

TEST(SlurmState, AListingOfNodesIsAMachine) {
  SlurmSession session(contents_of("data/slurm/state/nodes.txt"));
  EXPECT_EQ(session.ask("-p gpu -G 2"), "now g2 2");
  EXPECT_EQ(session.ask("-p main -N 5"), "unknown");
  EXPECT_EQ(session.ask("-n 1"), "unknown");
}

TEST(SlurmState, TheDumpKeepsColonsThatAreNoSeparators) {
  const Accounting accounting =
      cluster_of("NodeName=a", {{"dump",
                                 "Cluster - 'c':QOS='a,b'\nParent - 'root'\nAccount - "
                                 "'x':Description='p: q':GrpTRES=cpu=4,gres/gpu:v100=2:"
                                 "MaxWallDurationPerJob=1:30:00:QOS='+c,-a':Fairshare=parent\n"}})
          .accounting;
  const Association& account = accounting.associations[1];
  EXPECT_EQ(account.limits.group, (Tres{{"cpu", 4}, {"gres/gpu:v100", 2}}));
  EXPECT_EQ(account.limits.per_job, (Tres{{"wall", 5400}}));
  EXPECT_EQ(account.qos_names, (std::vector<std::string>{"b", "c"}));
  EXPECT_FALSE(account.shares);
}

TEST(SlurmState, WhatIsEmptyCountsAsNotGiven) {
  EXPECT_EQ(SlurmSession(four_nodes("TopologyPlugin=topology/tree"), {}, "# none\n").ask("-n 1"),
            "unknown");
  const SlurmSession session(four_nodes(), {"Account|User|RawUsage\n"});
  EXPECT_TRUE(session.warnings.at(0).ends_with("the table has no rows, so it counts as not given"));
  const Accounting accounting =
      cluster_of("NodeName=a", {{"s", "Account|User|RawUsage\n"}, {"q", "Name|Priority\n"}})
          .accounting;
  EXPECT_FALSE(accounting.lists_usage);
  EXPECT_FALSE(accounting.lists_qos);
}

TEST(SlurmState, RecordsAreCountedBeforeTheyAreMade) {
  const auto refusal_of = [](std::string text, std::string_view line, int count) {
    for (int i = 0; i < count; ++i) text += line;
    return refusal([&] { cluster_of("NodeName=a", {{"s", text}}); });
  };
  EXPECT_EQ(refusal_of("", "JobId=1\n", 2'000'001), "s: a listing may have at most 2000000 jobs");
  EXPECT_EQ(refusal_of("", "NodeName=a\n", 200'001),
            "s: a listing may have at most 200000 records");
  EXPECT_EQ(refusal_of("Parent - root\n", "User - u\n", 1'000'001),
            "s: there may be 1000000 associations");
  EXPECT_EQ(refusal_of("Account|RawUsage\n", "a|1\n", 1'000'001),
            "s: there may be 1000000 associations");
}

TEST(SlurmState, AFolderStandsForItsFilesAndIsSaved) {
  const auto open = [](const std::string& state) {
    SiteOptions options{.load_file = "data/slurm/slurm.conf"};
    options.state_files = {state};
    Warnings warnings;
    return Site::open(options, nullptr, warnings);
  };
  const auto site = open("data/slurm/state");
  EXPECT_EQ(site->state().slurm->state.size(), 6U);
  const std::string id = "703";
  EXPECT_NE(refusal([&] { site->explain({.name = id}, {}); }).find("`forecast 703`"),
            std::string::npos);
  std::filesystem::create_directory(scratch_path("no-listings"));
  EXPECT_EQ(error_of([&] { open(scratch_path("no-listings")); }),
            "no-listings: the folder has no file");
}

TEST(SlurmState, SchedulerParametersOutOfRangeGiveWayToTheDefaults) {
  const auto scheduler_of = [](const std::string& parameters) {
    return cluster_of("NodeName=a\nSchedulerParameters=" + parameters).config.scheduler;
  };
  const SchedulerSettings scheduler = scheduler_of(
      "default_queue_depth=-1,bf_max_job_array_resv=-5,bf_interval=-2,bf_max_job_start=10001");
  EXPECT_EQ(scheduler.default_queue_depth, 100);
  EXPECT_EQ(scheduler.bf_max_job_array_resv, 20);
  EXPECT_EQ(scheduler.bf_max_job_start, 0);
  EXPECT_TRUE(scheduler.backfills);
  EXPECT_FALSE(scheduler_of("bf_interval=-1").backfills);
  EXPECT_EQ(scheduler_of("bf_max_job_user=2,bf_max_job_assoc=3").bf_max_job_user, 0);
}

TEST(SlurmState, FaultsHaveFileLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"JobId=1\n JobState=PENDING TimeLimit=soon",
       "s:2: TimeLimit: 'soon' is not a time such as 90, 1:30:00 or 2-12"},
      {"NodeName=b CPUTot=1", "s:1: the configuration has no node 'b'"},
      {"Name|Priority|Preempt\nx|1|y\ny|1|x", "s: Preempt leads from the QOS 'x' into a loop"},
      {"JobId=1 JobState=RUNNING StartTime=2025-01-01\n Nodes=a\n Nodes=a",
       "s:3: a node is listed twice"},
      {"NodeName=a CPUTot=1\n ReservationName=r\n\nJobId=1 JobState=PENDING",
       "s:4: another listing begins here; give each a file of its own"},
      {"No jobs in the system\nNodeName=b CPUTot=1", "s:2: the configuration has no node 'b'"},
      {"ReservationName= StartTime=2025-01-01 EndTime=2025-01-02", "s:1: ReservationName is empty"},
      {" \n", "s: the file is empty"},
      {"Parent - 'nobody'", "s:1: no earlier line has the account 'nobody'"},
      {"  Name Priority\n------ --------\nlongn+        1",
       "s:3: 'longn+' is cut short; the option -P prints it whole"}};
  for (const auto& one : cases) {
    EXPECT_EQ(refusal([&] { cluster_of("NodeName=a", {{"s", one.first}}); }), one.second);
  }
  EXPECT_TRUE(refusal([] {
                cluster_of("NodeName=a", {{"s", "hello"}});
              }).starts_with("s: expected the output of"));
}

}  // namespace
}  // namespace rq::test
