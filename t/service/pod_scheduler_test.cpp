// The scheduler, without HTTP: what it writes, given what the watch shows and the server answers.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "t/service/rig.hpp"

namespace rq::test {
namespace {

/// It plays the API server for the writes, but shows nothing by itself.
struct Scheduling : Rig {
  explicit Scheduling(const std::vector<int>& cpus, const Pods& listed = {})
      : Rig(cpus, "low", listed, "default-scheduler") {}

  std::optional<Write> next() {
    while (mirror.has_work()) {
      if (std::optional<Write> write = mirror.next_write(now())) return write;
    }
    return std::nullopt;
  }

  /// The bindings and deletions after so long, as "a0:n1 -low0 ".
  std::string run(Clock::duration later = 0s) {
    skew += later;
    mirror.review(now());
    std::string done;
    while (const std::optional<Write> write = next()) {
      const std::string name = write->name.substr(std::strlen("ns/"));
      if (write->kind == Write::kBind) done += name + ':' + write->node + ' ';
      if (write->kind == Write::kDelete) done += '-' + name + ' ';
      if (write->kind == Write::kRefuse) {
        said[name] = fmt::format("{}: {}", write->reason, write->text);
      }
      const bool is_denied = write->kind == Write::kBind && name == denied;
      mirror.finish(writes.emplace_back(*write),
                    {is_denied ? kForbidden : kOk, R"({"message": "no"})"}, now());
    }
    return done;
  }

  Clock::time_point now() const { return Clock::now() + skew; }

  Clock::duration skew = {};
  std::string denied;
  std::map<std::string, std::string> said;
  std::vector<Write> writes;
};

/// As it is once it has been bound together with the pods up to that one.
TestPod bound_with(const TestPod& pod, std::string_view node, const TestPod& last) {
  TestPod bound = pod.on(node);
  bound.annotations +=
      fmt::format(R"("{}": "00000000000000/ns/{}",)", kBoundWithAnnotation, last.name);
  return bound;
}

TEST(Scheduling, TakesOnlyItsOwnPodsByPriorityAndThenAge) {
  const auto made = [](const char* name, int day) {
    return TestPod{
        .name = name,
        .cpus = 4,
        .metadata = fmt::format(R"("creationTimestamp": "2026-01-0{}T00:00:00Z",)", day)};
  };
  Scheduling rig({4, 4}, {made("a", 2),
                          made("b", 1),
                          with_priority(1, {made("c", 3)})[0],
                          {.name = "other", .spec = R"("schedulerName": "other",)"},
                          {.name = "gated", .spec = R"("schedulingGates": [{"name": "g"}],)"}});
  EXPECT_EQ(rig.run(), "c:n0 b:n1 ");
  EXPECT_EQ(rig.said,
            (std::map<std::string, std::string>{
                {"a", "Unschedulable: 0/2 nodes are available: 2 short of cpu (none free)"}}));
  EXPECT_EQ(std::ranges::count(rig.writes, "Scheduled", &Write::reason), 2);
  EXPECT_EQ(std::ranges::count(rig.writes, "FailedScheduling", &Write::reason), 1);
  const std::size_t before = rig.writes.size();
  EXPECT_EQ(rig.run(1h), "");
  EXPECT_EQ(rig.writes.size(), before) << "the same cause is not written again";

  rig.show({made("b", 1).on("n1")}, "DELETED");
  EXPECT_EQ(rig.run(-1h), "") << "it backs off";
  EXPECT_EQ(rig.run(1h + 10s), "a:n1 ");
}

TEST(Scheduling, StartsAGangWholeInOneZoneOrNotAtAll) {
  Pods a = gang_of("a", {4, 4});
  a[0].annotations = kOneZone;
  const Pods b = gang_of("b", {4, 4});
  Scheduling rig({4, 2, 4, 4}, {a[0]});
  EXPECT_EQ(rig.run(2s), "");
  EXPECT_EQ(rig.said["a0"], "Unschedulable: the gang ns/a has 1 of its 2 pods");
  rig.show({a[1], b[0], b[1]});
  EXPECT_EQ(rig.run(), "a0:n2 a1:n3 ");
  EXPECT_TRUE(mentions(rig.said["b1"], "ns/b does not fit as a whole: needs 2 pods"))
      << rig.said["b1"];
  EXPECT_EQ(std::ranges::find(rig.writes, Write::kBind, &Write::kind)->text,
            "00000000000000/ns/a1");
}

TEST(Scheduling, BindsNoPodOnAGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("volumes": [{"persistentVolumeClaim": {"claimName": "c"}}],)", "claims the volume ns/c"},
      {R"("resourceClaims": [{"name": "a", "resourceClaimName": "d"}],)", "claims devices by ns/d"},
      {R"("volumes": [{"iscsi": {"lun": 0}}],)", "a volume's iscsi is not modelled"},
      {R"("tolerations": [{"key": "a", "operator": "Near"}],)", "beyond what is modelled"},
      {R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{)"
       R"("labelSelector": {}, "namespaceSelector": {"matchLabels": {"a": "b"}}, "topologyKey": "zone"}]}},)",
       "needs the labels of namespaces"}};
  for (const auto& [spec, cause] : cases) {
    Pods a = with_priority(9, gang_of("a", {1, 1}));
    a[1].spec += spec;
    Scheduling rig({4, 4}, {a[0], a[1], {.name = "lone", .spec = spec}, fillers(1)[0]});
    rig.mirror.set_synced(Resource::kNamespaces, false);
    EXPECT_EQ(rig.run(), "") << cause;
    for (const char* const name : {"a0", "lone"}) {
      EXPECT_TRUE(rig.said[name].starts_with("SchedulerError") && mentions(rig.said[name], cause))
          << rig.said[name];
    }
  }
}

TEST(Scheduling, HeedsTheRulesOfOtherPodsAndWaitsForAPeer) {
  const auto rule = [](const char* kind, const char* gang) {
    return fmt::format(
        R"("affinity": {{"{}": {{"requiredDuringSchedulingIgnoredDuringExecution": [{{)"
        R"("labelSelector": {{"matchLabels": {{"kueue.x-k8s.io/pod-group-name": "{}"}}}}, "topologyKey": "zone"}}]}}}},)",
        kind, gang);
  };
  Scheduling rig({4, 4, 4}, {{"hermit", 1, "h", 1, "n0", rule("podAntiAffinity", "")},
                             {"p"},
                             {"fan", 1, "f", 1, "", rule("podAffinity", "star")}});
  EXPECT_EQ(rig.run(), "p:n2 ");
  rig.show({{"star", 1, "star", 1, "n2"}});
  EXPECT_EQ(rig.run(10s), "fan:n2 ");
}

TEST(Scheduling, DoesNotSendABindingWhoseRoomAnotherHasTaken) {
  Scheduling rig({4, 4, 4, 4}, gang_of("a", {4, 4, 4}));
  EXPECT_EQ(rig.next()->node, "n0");
  rig.show({TestPod{"intruder", 1}.on("n2")});
  EXPECT_EQ(rig.run(), "a1:n1 a2:n3 ");
}

TEST(Scheduling, ReadsThePodWhenABindingIsInDoubt) {
  const TestPod pod{"p", 4};
  for (const int status : {0, 409, 504}) {
    for (const bool has_landed : {false, true}) {
      Scheduling rig({4}, {pod});
      rig.mirror.finish(*rig.next(), {status}, rig.now());
      const Write read = *rig.next();
      ASSERT_EQ(read.kind, Write::kRead);
      EXPECT_EQ(rig.cpus_used(), 4);
      rig.mirror.finish(read, {kOk, pod.on(has_landed ? "n0" : "").json()}, rig.now());
      EXPECT_EQ(rig.run(10s), has_landed ? "" : "p:n0 ");
      EXPECT_EQ(rig.cpus_used(), 4);
    }
  }
  Scheduling rig({4, 4}, {pod});
  rig.mirror.finish(*rig.next(), {kTooManyRequests}, rig.now());
  rig.show({TestPod{"intruder", 1}.on("n0")});
  EXPECT_EQ(rig.run(), "p:n1 ");
}

TEST(Scheduling, ANewLeaderFirstFinishesAGangThatIsHalfBound) {
  const Pods b = gang_of("b", {4, 4});
  Scheduling rig({4, 4}, {{"a", 4}, bound_with(b[0], "n0", b[1]), b[1]});
  EXPECT_EQ(rig.run(), "b1:n1 ");
}

TEST(Scheduling, TakesBackAGangThatCannotBeFinishedButNotOneThatHadStarted) {
  const Pods a = gang_of("a", {4, 4});
  const Pods b = gang_of("b", {4, 4, 4});
  Scheduling rig(
      {4, 4},
      {bound_with(a[0], "n0", a[1]), a[1], bound_with(b[0], "n1", b[1]), b[2], {"b3", 4, "b", 3}});
  EXPECT_EQ(rig.run(), "");
  EXPECT_EQ(rig.run(30s), "");
  EXPECT_EQ(rig.run(31s), "-a0 ");
  EXPECT_TRUE(mentions(rig.said["a1"], "was bound in part, and is taken back")) << rig.said["a1"];
  rig.show({a[0].on("n0")}, "DELETED");
  EXPECT_EQ(rig.run(1h), "");
  EXPECT_EQ(rig.run(1h), "");
}

TEST(Scheduling, ABindingThatIsDeniedStopsItsGangAndInTheEndTakesItBack) {
  const Pods a = gang_of("a", {4, 4, 4});
  Scheduling rig({4, 4, 4}, a);
  rig.denied = "a0";
  EXPECT_EQ(rig.run(), "a0:n0 ");
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_EQ(rig.said["a2"], "SchedulerError: cannot bind ns/a0: the API server answered 403: no");
  rig.denied = "a1";
  EXPECT_EQ(rig.run(10s), "a0:n0 a1:n1 ");
  rig.show({bound_with(a[0], "n0", a[2])});
  EXPECT_EQ(rig.run(10s), "a1:n1 ");
  EXPECT_EQ(rig.cpus_used(), 12);
  EXPECT_EQ(rig.run(61s), "-a0 ");
}

TEST(Scheduling, EvictsOnceHoldsTheRoomAndBindsWhenAllVictimsHaveGone) {
  Pods low = fillers(3);
  Scheduling rig({4, 4, 4}, low);
  rig.show(with_priority(9, gang_of("a", {4, 4})));
  EXPECT_EQ(rig.run(), "-low0 -low1 ");
  EXPECT_EQ(rig.said["a0"], "Unschedulable: it waits for 2 pods of lower priority to go");
  EXPECT_EQ(std::ranges::find(rig.writes, Write::kRefuse, &Write::kind)->node, "n0");
  rig.show({low[0]}, "DELETED");
  low[1].metadata = R"("deletionTimestamp": "2026-01-01T00:00:00Z",)";
  rig.show({low[1], {"small", 1}});
  EXPECT_EQ(rig.run(10s), "");
  EXPECT_EQ(rig.run(1h), "");
  rig.show({low[1]}, "DELETED");
  EXPECT_EQ(rig.run(20s), "a0:n0 a1:n1 ");
}

TEST(Scheduling, EvictsNothingForAGangThatWouldNotStart) {
  Pods never = with_priority(9, gang_of("c", {4}));
  never[0].spec += R"("preemptionPolicy": "Never",)";
  Pods zoned = with_priority(9, gang_of("d", {4, 4, 4}));
  zoned[0].annotations = kOneZone;
  for (const Pods& gang :
       {with_priority(9, {{"a0", 4, "a", 2}}), with_priority(9, gang_of("b", {4, 5})), never, zoned,
        gang_of("e", {4})}) {
    Scheduling rig({4, 4, 4}, fillers(3));
    rig.show(gang);
    EXPECT_EQ(rig.run(2s), "") << gang[0].name;
    EXPECT_TRUE(rig.said[gang[0].name].starts_with("Unschedulable")) << gang[0].name;
  }
  Scheduling rig({4}, {fillers(1)[0], with_priority(9, {{"p", 4}})[0]});
  rig.mirror.set_synced(Resource::kBudgets, false);
  EXPECT_EQ(rig.run(), "");
  EXPECT_TRUE(mentions(rig.said["p"], "while the disruption budgets are unknown"));
}

TEST(Scheduling, CountsABudgetAcrossNodesAndFromOnePlanToTheNext) {
  const Pods web = gang_of("web", {4, 4, 4});
  Scheduling rig({4, 4, 4, 4, 4},
                 {web[0].on("n0"), web[1].on("n1"), web[2].on("n2"), TestPod{"w", 2}.on("n3"),
                  TestPod{"x", 2}.on("n3"), TestPod{"y", 2}.on("n4"), TestPod{"z", 2}.on("n4")});
  rig.add_budget("web", 1);
  rig.show(with_priority(9, gang_of("a", {4, 4})));
  const std::string first = rig.run();
  EXPECT_EQ(std::ranges::count(first, '-'), 3) << first;
  rig.show(with_priority(9, {{"p", 4}}));
  EXPECT_EQ(rig.run(), "-y -z ");
  rig.show(with_priority(9, {{"q", 4}}));
  EXPECT_TRUE(rig.run().starts_with("-web")) << "as a last resort";
}

TEST(Scheduling, EvictsForMembersThatAnEarlierKindWouldCrowdOut) {
  Pods a = with_priority(9, gang_of("a", {4, 1}));
  a[1].spec += R"("nodeSelector": {"zone": "z1"},)";
  Scheduling rig({4, 0, 4}, {TestPod{"x", 2}.on("n0"), TestPod{"y", 2}.on("n0"),
                             TestPod{"z", 1}.on("n2"), a[0], a[1]});
  EXPECT_EQ(rig.run(), "-x -y ");
}

/// The fewest of `running` that must go for so many pods of that size, by trying every set; or -1.
int fewest_victims(const Pods& running, int cpus, int nodes, int pods, int size, bool in_one_zone) {
  int fewest = -1;
  for (unsigned gone = 0; gone < 1U << running.size(); ++gone) {
    std::vector<int> free(nodes, cpus);
    for (std::size_t i = 0; i < running.size(); ++i) {
      if ((gone >> i & 1) == 0) free[running[i].node[1] - '0'] -= running[i].cpus;
    }
    std::vector<int> seats(nodes);
    for (int n = 0; n < nodes; ++n) seats[in_one_zone ? n / 2 : 0] += free[n] / size;
    const int count = std::popcount(gone);
    if (std::ranges::max(seats) >= pods && (fewest < 0 || count < fewest)) fewest = count;
  }
  return fewest;
}

TEST(Scheduling, EvictsAsFewPodsAsTryingEverySetDoes) {
  constexpr int kNodes = 4;
  constexpr int kCpus = 8;
  std::mt19937 random(3);
  std::set<int> counts;
  for (int trial = 0; trial < 150; ++trial) {
    Pods running;
    for (int n = 0; n < kNodes; ++n) {
      for (int left = kCpus, i = 0; left > 0 && i < 3; ++i) {
        const TestPod pod{fmt::format("r{}", running.size()),
                          1 + static_cast<int>(random() % left)};
        left -= pod.cpus;
        running.push_back(with_priority(random() % 3, {pod.on(fmt::format("n{}", n))})[0]);
      }
    }
    const int size = 2 + random() % 5;
    Pods gang = with_priority(9, gang_of("a", std::vector<int>(1 + random() % 6, size)));
    if (trial % 2 == 0) gang[0].annotations = kOneZone;
    const int fewest = fewest_victims(running, kCpus, kNodes, gang.size(), size, trial % 2 == 0);
    counts.insert(fewest);

    Scheduling rig(std::vector(kNodes, kCpus), running);
    rig.show(gang);
    std::string done = rig.run();
    ASSERT_EQ(std::ranges::count(done, '-'), std::max(fewest, 0)) << trial << ": " << done;
    for (const TestPod& pod : running) {
      if (mentions(done, '-' + pod.name + ' ')) rig.show({pod}, "DELETED");
    }
    done += rig.run(10s);
    ASSERT_EQ(std::ranges::count(done, ':'), fewest < 0 ? 0 : gang.size()) << trial << ": " << done;
  }
  EXPECT_GE(counts.size(), 7);
}

TEST(Scheduling, NeverOverdrawsOrSplitsAGangUnderRandomEvents) {
  constexpr int kCpus = 6;
  std::mt19937 random(4);
  Scheduling rig(std::vector(4, kCpus));
  std::vector<Pods> groups = {{{"x", 2}},
                              with_priority(2, {{"y", 5}}),
                              gang_of("a", {3, 3, 1}),
                              with_priority(1, gang_of("b", {5, 2})),
                              with_priority(3, gang_of("c", {4, 4, 4})),
                              gang_of("d", {6, 6})};
  int deletions = 0;
  for (int step = 0; step < 600; ++step) {
    Pods& chosen = groups[random() % groups.size()];
    rig.show(chosen, "DELETED");
    for (TestPod& pod : chosen) pod.node = "";
    if (random() % 3 != 0) rig.show(chosen);
    const std::string done = rig.run(random() % 10 * 1s);
    std::map<std::string, int> used;
    for (Pods& group : groups) {
      std::size_t bound = 0;
      for (TestPod& pod : group) {
        if (const std::size_t at = done.find(pod.name + ':'); at != std::string::npos) {
          rig.show({pod = pod.on(done.substr(at + pod.name.size() + 1, 2))});
          ++bound;
        }
        ASSERT_TRUE(pod.node.empty() || (used[pod.node] += pod.cpus) <= kCpus) << step;
        if (!mentions(done, '-' + pod.name + ' ')) continue;
        rig.show({pod}, "DELETED");
        pod.node = "";
        ++deletions;
      }
      ASSERT_TRUE(bound == 0 || bound == group.size()) << step << ": " << done;
    }
  }
  EXPECT_GT(deletions, 30);
}

TEST(Writes, KeepToWhatTheApiServerTakes) {
  Write write{
      Write::kEvent, "u", "ns/p", "", "FailedScheduling", std::string(1023, 'a') + "\xC3\xA9"};
  const std::string event = write.call("me").body;
  EXPECT_EQ(json_at(event, "note"), std::string(1023, 'a'));
  EXPECT_EQ(json_at(event, "eventTime").size(), std::strlen("2026-01-01T00:00:00.000000Z"));
  write.kind = Write::kRefuse;
  write.version = "8";
  EXPECT_EQ(json_at(write.call("me").body, "metadata/resourceVersion"), "8");
  write.kind = Write::kDelete;
  EXPECT_EQ(json_at(write.call("me").body, "preconditions/uid"), "u");
}

}  // namespace
}  // namespace rq::test
