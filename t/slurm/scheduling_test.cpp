// What becomes of a job: its size, its nodes, its limits, its priority and its start.
#include <fmt/core.h>

#include <cmath>

#include "t/slurm/cluster.hpp"

namespace rq::test {
namespace {

constexpr const char* kRefusedShape = "never Requested node configuration is not available";

constexpr const char* kTwoAccounts =
    "Cluster - 'c':QOS='normal,high,low'\nParent - 'root'\nAccount - "
    "'a':Fairshare=3:GrpTRES=cpu=6\n"
    "Account - 'b':Fairshare=1:MaxJobs=1:MaxSubmitJobs=2\nParent - 'a'\nUser - "
    "'ann':DefaultAccount='a'\n"
    "User - 'al':DefaultAccount='a'\nParent - 'b'\nUser - 'bob':DefaultAccount='b'\n";
constexpr const char* kThreeQos =
    "Name|Priority|Preempt|Flags|MaxWall|GrpTRES|MaxTRESPU\nnormal|1|||||\nhigh|4|low|DenyOnLimit|"
    "30|cpu=12|\nlow|0|||||cpu=16\n";

TEST(SlurmSize, WholeCoresAreGiven) {
  SlurmSession session(
      "DefMemPerCPU=100\nNodeName=t Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 "
      "RealMemory=9000\nPartitionName=p Nodes=t Default=YES");
  EXPECT_EQ(session.ask("-n 3 -c 3"), "now t 10");
  EXPECT_EQ(session.advice("-n 3 -c 3").placement->memory_mib, 1000);
  EXPECT_EQ(session.ask("-c 4 --hint=nomultithread"), "now t 8");
  EXPECT_EQ(session.advice("-c 4 --hint=nomultithread").placement->memory_mib, 400);
  EXPECT_EQ(session.ask("--exclusive --mem-per-cpu=1000"), kRefusedShape);
}

TEST(SlurmSize, UnderCrCpuAJobCountsAsTheThreadsThatItUses) {
  SlurmSession session(
      "SelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=100\nNodeName=t CoresPerSocket=2 "
      "ThreadsPerCore=2 RealMemory=900\nPartitionName=p Nodes=t Default=YES DefaultTime=1");
  EXPECT_EQ(session.advice("-c 3").placement->memory_mib, 300);
  session.submit("-c 3");
  EXPECT_EQ(session.ask("-c 1"), "60 t 1 Resources");
}

TEST(SlurmSize, CountsFollowFromEachOther) {
  SlurmSession session(four_nodes("", "MaxMemPerCPU=1500"));
  EXPECT_EQ(session.ask("-n 5 --ntasks-per-node=2"), "now n[1-3] 6");
  EXPECT_EQ(session.ask("-N 2-3"), "now n[1-3] 3");
  EXPECT_EQ(session.ask("-N 4 -n 2"), "now n[1-2] 2");
  EXPECT_EQ(session.ask("--mem-per-cpu=4000"), "now n1 3");
  EXPECT_EQ(session.ask("-N 1 -n 40 -O"), "now n1 1");
}

TEST(SlurmNodes, WithoutATreeTheTightestRunWins) {
  SlurmSession session(
      "DefMemPerCPU=1\nNodeName=n[1-7] CPUs=4 RealMemory=99\nNodeName=a CPUs=4 RealMemory=99 "
      "Weight=2\nPartitionName=p Nodes=ALL Default=YES");
  session.submit("-w n5 -c 4");
  EXPECT_EQ(session.ask("-N 2 -c 4"), "now n[6-7] 8");
  EXPECT_EQ(session.ask("-N 3 -c 4"), "now n[1-3] 12");
  EXPECT_EQ(session.ask("-N 7 -c 4"), "now a,n[1-4,6-7] 28");
  session.submit("-w n7 -c 1");
  EXPECT_EQ(session.ask("-c 2"), "now n7 2");
}

TEST(SlurmNodes, WithATreeTheSmallestLeafWinsAndConsResFitsBest) {
  const std::string tree =
      "SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n[4-5]\nSwitchName=top Switches=a,b";
  const std::string conf =
      "TopologyPlugin=topology/tree\nDefMemPerCPU=1\nNodeName=n[1-5] CPUs=4 "
      "RealMemory=99\nPartitionName=p Nodes=ALL Default=YES\n";
  for (const bool is_old : {false, true}) {
    SlurmSession session(conf + (is_old ? "SelectType=select/cons_res" : ""), {}, tree);
    EXPECT_EQ(session.ask("-N 2"), "now n[4-5] 2");
    EXPECT_EQ(session.ask("-N 4"), "now n[1-4] 4");
    session.submit("-w n5 -c 2");
    EXPECT_EQ(session.ask("-c 2"), is_old ? "now n5 2" : "now n4 2");
  }
}

TEST(SlurmNodes, ConstraintsBindFromTheLeft) {
  SlurmSession session(
      "NodeName=n1 Feature=a\nNodeName=n[2-3] Feature=b,c\nNodeName=n4 "
      "Feature=a,c\nPartitionName=p Nodes=ALL Default=YES");
  EXPECT_EQ(session.ask("-C 'a|b&c' -N 3"), "now n[2-4] 3");
  EXPECT_EQ(session.ask("-C '[a|b]' -N 3"), kRefusedShape);
  EXPECT_EQ(session.ask("-C '[b*1&a*2]'"), "now n[1-2,4] 3");
  EXPECT_EQ(session.ask("--prefer=b"), "now n2 1");
  EXPECT_EQ(session.ask("-C A"), "never Invalid feature specification");
}

TEST(SlurmAdmission, APartitionsLimitHoldsAJobUnlessItIsEnforced) {
  const std::string other = "PartitionName=long Nodes=n4";
  EXPECT_EQ(SlurmSession(four_nodes("", "MaxTime=90")).ask("-t 91"), "blocked PartitionTimeLimit");
  SlurmSession any(four_nodes("EnforcePartLimits=ANY", "MaxTime=90") + other);
  EXPECT_TRUE(any.ask("-t 91").starts_with("never Requested time limit is invalid"));
  EXPECT_EQ(any.ask("-t 91 -p all,long"), "now n4 1");
  EXPECT_TRUE(SlurmSession(four_nodes("EnforcePartLimits=ALL", "MaxTime=90") + other)
                  .ask("-t 91 -p all,long")
                  .starts_with("never"));
}

TEST(SlurmAdmission, OnlyWhatWasAskedForIsHeldAgainstThePartitionsLimits) {
  SlurmSession session(four_nodes("", "MaxNodes=2 MaxMemPerNode=5000"));
  EXPECT_EQ(session.ask("--mem=5001"), "blocked MaxMemPerLimit");
  EXPECT_EQ(session.ask("-N 3"), "blocked PartitionNodeLimit");
  EXPECT_EQ(session.ask("-n 6 --ntasks-per-node=2"), kRefusedShape);
}

TEST(SlurmAdmission, ADefaultTimeBeyondTheLongestIsDropped) {
  EXPECT_EQ(SlurmSession(four_nodes("", "MaxTime=5")).advice("-n 1").placement->limit, 300);
}

TEST(SlurmLimits, AccountsAndQosCountWhatRuns) {
  SlurmSession session(four_nodes("AccountingStorageEnforce=limits,qos"),
                       {kTwoAccounts, kThreeQos});
  session.submit("-c 4", "al");
  EXPECT_EQ(session.ask("-c 2"), "now n2 2");
  EXPECT_EQ(session.ask("-c 3"), "3600 n1 3 AssocGrpCpuLimit");
  EXPECT_EQ(session.ask("-n 7"), "blocked AssocGrpCpuLimit");
  EXPECT_EQ(session.ask("-n 3 --exclusive"), "3600 n1 4 AssocGrpCpuLimit");
  // The QOS's limit of the same kind takes the place of the account's.
  EXPECT_EQ(session.ask("-n 8 -q high -t 30"), "now n[2-3] 8");
  EXPECT_TRUE(session.ask("-q high -t 31").starts_with("never QOSMaxWallDurationPerJobLimit"));
  EXPECT_TRUE(session.ask("-A b").starts_with("never Invalid account"));

  session.submit("-t 10", "bob");
  EXPECT_EQ(session.ask("-n 1", "bob"), "600 n2 1 AssocMaxJobsLimit");
  session.submit("-t 10", "bob");
  EXPECT_TRUE(session.ask("-n 1", "bob").starts_with("never AssocMaxSubmitJobLimit"));
}

TEST(SlurmLimits, LicensesAndArraysHaveTheirOwn) {
  SlurmSession session(four_nodes("Licenses=cad:2"));
  session.submit("-L cad:2 -t 5");
  EXPECT_EQ(session.ask("-L cad"), "300 n1 1 Licenses");
  EXPECT_EQ(session.ask("-L cad:3"), "never Invalid license specification");
  const JobId first = session.submit("-a 1-3%2 -t 7");
  EXPECT_EQ(session.row(first + 2).outlook.reason.slurm, "JobArrayTaskLimit");
  EXPECT_EQ(session.ask(fmt::format("-d afterok:{}", first)), "840 n1 1 Dependency");
  EXPECT_EQ(session.ask(fmt::format("-d afternotok:{}", first)), "blocked Dependency");
  EXPECT_EQ(session.ask("--begin=now+1hour"), "3600 n1 1 BeginTime");
}

TEST(SlurmReservations, AShorterLimitIsSuggestedThatEndsBeforeMaintenance) {
  SlurmSession session(four_nodes(),
                       {"ReservationName=fix StartTime=2025-03-10T14:00:00 "
                        "EndTime=2025-03-10T15:00:00 Nodes=ALL Flags=MAINT Users=root\n"
                        "ReservationName=class StartTime=2025-03-10T12:30:00 "
                        "EndTime=2025-03-10T13:00:00 Nodes=n1 Users=ann\n"});
  EXPECT_EQ(session.ask("-t 30"), "now n1 1");
  EXPECT_EQ(session.ask("-t 31"), "now n2 1");
  EXPECT_EQ(session.ask("-t 20 --reservation=class"), "1800 n1 1 Reservation");
  EXPECT_EQ(session.ask("--reservation=fix"), "never Access denied to requested reservation");
  EXPECT_EQ(session.ask("-t 150"), "10800 n1 1 ReqNodeNotAvail, Reserved for maintenance");
  EXPECT_EQ(session.advice("-t 150").suggestions.at(0).change, "--time=02:00:00");
  const MatchResult later =
      session.site->match(Operation::kAllocateOrElseReserve, session.typed("-t 150"));
  EXPECT_EQ(later.holding.booking->window.start, 10'800);
}

TEST(SlurmBackfill, AJobPassesOnlyIfItEndsBeforeThePlan) {
  for (const std::string settings :
       {"", "SchedulerType=sched/builtin", "SchedulerParameters=bf_max_job_test=1"}) {
    SlurmSession session(four_nodes(settings));
    session.submit("-N 3 -c 4 -t 60");
    session.submit("-N 4 -c 4 -t 60");
    EXPECT_EQ(session.ask("-t 59"), settings.empty() ? "now n4 1" : "7200 n1 1 Priority")
        << settings;
    EXPECT_EQ(session.ask("-t 61"), "7200 n1 1 Priority");
  }
  SlurmSession near_sighted(four_nodes("SchedulerParameters=bf_window=30"));
  near_sighted.submit("-N 3 -c 4 -t 60");
  near_sighted.submit("-N 4 -c 4 -t 60");
  EXPECT_EQ(near_sighted.ask("-t 600"), "now n4 1");
}

TEST(SlurmPreemption, AHigherTierTakesNoMoreThanItNeeds) {
  SlurmSession session(four_nodes("PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE") +
                       "PartitionName=own Nodes=n[3-4] PriorityTier=2");
  for (int i = 0; i < 4; ++i) session.submit(i == 3 ? "-c 4 --no-requeue" : "-c 4");
  EXPECT_EQ(session.advice("-p own -c 2").preempts, std::vector<JobId>{3});
  session.submit("-p own -N 2 -t 10");
  EXPECT_EQ(session.row(3).outlook.reason.slurm, "BeginTime");
  EXPECT_EQ(session.row(4).state, "FAILED");
  session.advance(600);
  EXPECT_EQ(session.row(3).state, "RUNNING");
}

TEST(SlurmPreemption, AQosTakesOnlyFromThoseThatItLists) {
  SlurmSession session(four_nodes("PreemptType=preempt/qos\nPreemptMode=CANCEL"), {kThreeQos});
  session.submit("-N 3 -c 4");
  const JobId low = session.submit("-c 4 -q low");
  EXPECT_EQ(session.advice("-q high -t 5").preempts, std::vector{low});
  EXPECT_EQ(session.ask("-N 2 -q high -t 5"), "3600 n[1-2] 2 Resources");
}

constexpr const char* kUsage =
    "Account|User|RawShares|RawUsage\nroot|||1000\n a||3|900\n  a|ann|1|900\n  a|al|1|0\n "
    "b||1|100\n  b|bob|1|100\n";

double fair_share_of(SlurmSession& session, const std::string& user) {
  return session.row(session.submit("-H", user)).factors->fair_share;
}

TEST(SlurmPriority, FairTreeRanksAccountsBeforeUsers) {
  SlurmSession session(four_nodes("PriorityWeightFairshare=3000"), {kUsage});
  EXPECT_DOUBLE_EQ(fair_share_of(session, "bob"), 3000);
  EXPECT_DOUBLE_EQ(fair_share_of(session, "al"), 2000);
  EXPECT_DOUBLE_EQ(fair_share_of(session, "ann"), 1000);
}

TEST(SlurmPriority, AccountsThatTieAreRankedTogether) {
  SlurmSession session(four_nodes("PriorityWeightFairshare=5000"),
                       {"Account|User|RawShares|RawUsage\nroot|||300\n root|top|1|100\n"
                        " a||1|100\n  a|a1|1|10\n  a|a2|1|90\n"
                        " b||1|100\n  b|b1|1|40\n  b|b2|1|60\n"});
  // The first of their users shares the rank of the user that they tie with.
  const std::pair<const char*, double> cases[] = {
      {"a2", 1000}, {"b2", 2000}, {"b1", 3000}, {"a1", 5000}, {"top", 5000}};
  for (const auto& [user, points] : cases) EXPECT_DOUBLE_EQ(fair_share_of(session, user), points);
}

TEST(SlurmPriority, AQosThatTheListingLacksIsADoubt) {
  SlurmSession limited(four_nodes("AccountingStorageEnforce=limits"), {kThreeQos});
  EXPECT_EQ(limited.ask("-q other"), "unknown");
  EXPECT_EQ(limited.ask("-q other"), "unknown");
  EXPECT_EQ(limited.ask("-q low"), "now n1 1");
  EXPECT_EQ(SlurmSession(four_nodes("AccountingStorageEnforce=limits", "QOS=other"), {kThreeQos})
                .ask("-n 1"),
            "unknown");

  SlurmSession session(four_nodes("PriorityWeightQOS=100"), {kThreeQos});
  EXPECT_EQ(session.ask("-q other"), "now n1 1");
  session.submit("-N 4 --exclusive");
  session.submit("-N 4 --exclusive");
  EXPECT_EQ(session.ask("-q other"), "unknown");
}

TEST(SlurmPriority, ClassicFairShareFollowsUsageAsItDecays) {
  SlurmSession session(
      four_nodes(
          "PriorityWeightFairshare=1000\nPriorityFlags=NO_FAIR_TREE\nPriorityDecayHalfLife=60"),
      {kUsage});
  EXPECT_NEAR(fair_share_of(session, "bob"), 1000 * std::exp2(-0.1 / 0.25), 1e-6);
  EXPECT_NEAR(fair_share_of(session, "al"), 1000 * std::exp2(-0.45 / 0.375), 1e-6);
  session.submit("-t 60", "bob");
  session.advance(3600);
  const double added = 3600 / (2 * std::log(2));
  EXPECT_NEAR(fair_share_of(session, "bob"), 1000 * std::exp2(-(50 + added) / (500 + added) / 0.25),
              1e-6);
}

TEST(SlurmPriority, TheFactorsAddUp) {
  SlurmSession session(four_nodes("PriorityWeightAge=1000\nPriorityMaxAge="
                                  "100\nPriorityWeightJobSize=160\nPriorityWeightQOS=400\n"
                                  "PriorityWeightPartition=7\nPriorityWeightTRES=Mem=64"),
                       {kThreeQos});
  session.submit("-N 4 -c 4 -t 600");
  const JobId id = session.submit("-N 2 -c 2 --nice=3");
  session.advance(600);
  EXPECT_EQ(session.row(id).factors->total, 100 + 60 + 100 + 7 + 8 - 3);
}

TEST(SlurmSite, MatchedAndSubmittedJobsSeeEachOther) {
  SlurmSession session(four_nodes());
  const MatchResult matched =
      session.site->match(Operation::kAllocate, session.typed("-n 14 -t 10"));
  EXPECT_EQ(matched.holding.node_names().size(), 4U);
  const JobId waiting = session.submit("-c 3");
  EXPECT_EQ(session.site->forecast({}).slurm->rows.at(0).outlook.start,
            slurm::parse_date(kNoon) + 600);
  session.site->cancel(matched.answer.id);
  EXPECT_EQ(session.site->job(waiting, false).holding.node_names(), std::vector<std::string>{"n1"});
  EXPECT_EQ(session.site->match(Operation::kAllocate, session.typed("-n 14")).outcome,
            MatchResult::kNoMatch);
  EXPECT_EQ(session.site->match(Operation::kSatisfiability, session.typed("-n 14")).outcome,
            MatchResult::kSatisfiable);
  EXPECT_EQ(session.site->match(Operation::kSatisfiability, session.typed("-c 5")).outcome,
            MatchResult::kUnsatisfiable);

  session.site->set_status(session.site->resources("n2"), true);
  session.site->remove(session.site->resources("n1"));
  session.advance(200);
  EXPECT_EQ(session.site->job(waiting, false).holding.node_names(), std::vector<std::string>{"n3"});
}

TEST(SlurmSite, AScriptIsAJobspecOnAnyMachine) {
  const Outcome outcome = run_program(
      "-e \"explain --sbatch '-N 2 -n 8 --mem=4G'; explain --sbatch '-n 33'; explain --sbatch '-w "
      "x'\" | grep '^-'");
  EXPECT_EQ(outcome.out, "--sbatch: fits now\n--sbatch: can never fit\n--sbatch: unknown\n");
  EXPECT_NE(
      run_program("--state data/slurm/state/qos.txt -e queue").err.find("need a Slurm cluster"),
      std::string::npos);
}

TEST(SlurmReplay, CountsAreWholeAndEventsAreLimited) {
  SlurmSession session(four_nodes());
  const auto error_for = [&](const std::string& trace, const std::string& events = "") {
    ReplayOrder order{scratch_file("t", "JobID|Submit|" + trace)};
    if (!events.empty()) order.events = scratch_file("e", events);
    return error_of([&] { session.site->replay(order, {}, {}); });
  };
  EXPECT_EQ(error_for("ElapsedRaw|NCPUS\n1|9|7.999|1\n"),
            "t:2: ElapsedRaw must be written without a thousands separator, not '7.999'");
  EXPECT_EQ(error_for("ElapsedRaw|NCPUS\n1|9|7|1.000\n"),
            "t:2: NCPUS must be written without a thousands separator, not '1.000'");
  EXPECT_EQ(error_for("ElapsedRaw|NCPUS\n1|9|7|1.5\n"),
            "t:2: NCPUS must be a whole number, not '1.5'");
  EXPECT_TRUE(error_for("ElapsedRaw\n1|9|7\n").starts_with("t:1: there is no column 'AllocTRES'"));
  std::string events = "start,end,nodes\n";
  for (int row = 0; row <= 1'000'000; ++row) events += "1,2,all\n";
  EXPECT_EQ(error_for("ElapsedRaw|NCPUS\n1|9|7|1\n", events),
            "e:1000002: there are over 1000000 events");
}

TEST(SlurmReplay, ItFollowsTheClustersRulesAndItsOutages) {
  SlurmSession session(four_nodes("PriorityWeightJobSize=1000", "MaxTime=600"));
  ReplayOrder order{
      scratch_file("trace.txt",
                   "JobID|User|Account|Partition|Submit|ElapsedRaw|Timelimit|State|AllocTRES\n"
                   "1|ann|a|all|2025-01-01T00:00:00|100|00:10:00|COMPLETED|cpu=16,node=4\n"
                   "2|ann|a|all|2025-01-01T00:00:01|100|00:10:00|COMPLETED|cpu=1,node=1\n"
                   "3|bob|b|all|2025-01-01T00:00:02|100|00:10:00|COMPLETED|cpu=16,node=4\n"
                   "4|bob|b|all|2025-01-01T00:00:03|100|11:00:00|COMPLETED|cpu=1,node=1\n")};
  order.options.replay.finds_causes = true;
  const Replayed plain = session.site->replay(order, {}, {});
  EXPECT_EQ(plain.run.jobs[2].start, 100);
  EXPECT_EQ(plain.run.jobs[1].start, 200);
  EXPECT_EQ(plain.run.causes.of(2)[WaitCauses::kShortage], 98);
  EXPECT_TRUE(plain.run.refusals.at(0).reason.ends_with("(PartitionTimeLimit)"));
  EXPECT_NE(plain.warnings.at(0).find("equal shares"), std::string::npos);
  EXPECT_EQ(session.site->replay(order, {}, "fcfs").run.jobs[1].start, 100);

  order.events = scratch_file(
      "events.csv", "kind,start,end,nodes\ndown,2025-01-01T00:00:50,2025-01-01T01:00:00,n1\n");
  const Replayed hit = session.site->replay(order, {}, {});
  EXPECT_EQ(hit.run.lost_runs.size(), 1U);
  EXPECT_EQ(hit.run.jobs[1].start, 50);
  EXPECT_GE(hit.run.jobs[0].start, 3600);
}

}  // namespace
}  // namespace rq::test
