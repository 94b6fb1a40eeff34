// What a saved Slurm cluster keeps, and what it may not say.
#include "state/format.hpp"
#include "t/slurm/cluster.hpp"

namespace rq::test {
namespace {

void resume_in(SlurmSession& session, const saved::State& state) {
  session.site = Site::resume(Input{"s", saved::text_of(state)}, {});
}

TEST(SlurmSaving, AJobMayHoldTerabytesOfAGenericResource) {
  SlurmSession session(
      "NodeName=a CPUs=2 RealMemory=900 Gres=nvme:3T\n"
      "PartitionName=p Nodes=a Default=YES DefaultTime=1 DefMemPerCPU=100");
  session.submit("--gres=nvme:2T");
  resume_in(session, session.site->state());
  EXPECT_EQ(session.ask("--gres=nvme:2T"), "60 a 1 Resources");
}

TEST(SlurmSaving, UnderCrCpuAJobKeepsItsCountOfCpus) {
  SlurmSession session(
      "SelectTypeParameters=CR_CPU\nNodeName=t CoresPerSocket=2 ThreadsPerCore=2\n"
      "PartitionName=p Nodes=t Default=YES");
  const JobId id = session.submit("-c 3");
  resume_in(session, session.site->state());
  EXPECT_EQ(session.row(id).outlook.placement->cpus, 3);
}

TEST(SlurmSaving, NumbersThatWouldOverflowAreRefused) {
  SlurmSession session(four_nodes("PriorityWeightFairshare=9"));
  session.submit("-n 1");
  const saved::State good = session.site->state();
  void (*const edits[])(slurm::Progress&) = {
      [](slurm::Progress& one) { one.jobs[0].tres["cpu"] = kUnbounded; },
      [](slurm::Progress& one) { one.jobs[0].allocation[0].cores = 5; },
      [](slurm::Progress& one) { one.meters[0].usage = 1e308; },
      [](slurm::Progress& one) { one.last_id = kUnbounded; }};
  for (const auto edit : edits) {
    saved::State bad = good;
    edit(bad.slurm->progress);
    EXPECT_THROW(resume_in(session, bad), Error);
  }
}

TEST(SlurmSaving, UsageThatWasReadInTheFutureDoesNotGrow) {
  SlurmSession session(four_nodes("PriorityWeightFairshare=9"));
  session.submit("-N 4 --exclusive -A lab");
  const JobId second = session.submit("-N 4 --exclusive", "bob");
  saved::State state = session.site->state();
  for (auto& meter : state.slurm->progress.meters) meter = {1, 0, slurm::kForever};
  resume_in(session, state);
  session.advance(3600);
  EXPECT_EQ(session.row(second).state, "RUNNING");
}

}  // namespace
}  // namespace rq::test
