#include <gtest/gtest.h>

#include "base/numbers.hpp"
#include "sched/scheduler.hpp"
#include "t/queue/fixtures.hpp"

namespace rq::test {
namespace {

std::string fault_in(const std::string& text) {
  try {
    Engine engine(fifteen_cores());
    const Scheduler scheduler(config_of(text), engine, {});
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

TEST(QueueFile, EachFaultHasFileLineAndCause) {
  const std::string queue = "queues:\n- name: a\n  ";
  const struct {
    std::string text;
    const char* place;
    const char* cause;
  } kCases[] = {
      {"", "q.yaml: ", "it is empty"},
      {"queues: []", "q.yaml:1:", "no queue is declared"},
      {"# c\nqueus: []", "q.yaml:2:", "queues"},
      {"queues:\n- policy: easy", "q.yaml:2:", "name"},
      {"queues:\n- name: a\n- name: a", "q.yaml:3:", "already a queue named 'a'"},
      {queue + "aliases: [a]", "q.yaml:3:", "already a queue named 'a'"},
      {queue + "policy: esay", "q.yaml:3:", "'easy'"},
      {queue + "policy: easy\n  policy: fcfs", "q.yaml:4:", "policy"},
      {queue + "reservations: 5", "q.yaml:3:", "only `policy: conservative`"},
      {queue + "policy: conservative\n  reservations: 0", "q.yaml:4:", "an integer from 1"},
      {queue + "quota: {core: -1}", "q.yaml:3:", "a whole amount"},
      {queue + "quota: {core: 1.5}", "q.yaml:3:", "a whole amount"},
      {queue + "quota: {core: 99999999999999999999}", "q.yaml:3:", "a whole amount"},
      {queue + "quota: {cpus: 1}", "q.yaml:3:", "no resource of type 'cpus'"},
      {queue + "quota: {core: 1 GiB}", "q.yaml:3:", "does not convert"},
      {queue + "quota: {core: 1}\n  borrow: true", "q.yaml:4:", "`cohort`"},
      {queue + "cohort: c\n  borrow: {core: 1}", "q.yaml:4:", "no quota of 'core'"},
      {queue + "reclaim: any", "q.yaml:3:", "`cohort`"},
      {queue + "preempt: yes", "q.yaml:3:", "own-queue"},
      {queue + "retry: {limit: -1}", "q.yaml:3:", "an integer from 0"},
      {queue + "retry: {backoff: soon}", "q.yaml:3:", "not a duration"},
      {queue + "nodes: {colour: [red]}", "q.yaml:3:", "colour"},
      {queue + "\ndefault-queue: b", "q.yaml:4:", "'b'"},
      {queue + "\npriority-classes: {7: 1}", "q.yaml:4:", "a number cannot name"},
      {queue + "\npriority-classes: {high: very}", "q.yaml:4:", "integer"},
  };
  for (const auto& [text, place, cause] : kCases) {
    const std::string fault = fault_in(text);
    EXPECT_TRUE(fault.starts_with(place) && fault.find(cause) != std::string::npos)
        << text << "\ngave " << fault;
  }
}

TEST(QueueFile, AMistypedCohortIsPointedOut) {
  const std::string queues =
      "queues:\n- {name: a, cohort: lab}\n- {name: b, cohort: lab}\n- {name: c, cohort: ";
  EXPECT_EQ(caveats_of(config_of(queues + "LAB}")),
            Warnings{"q.yaml:4: no other queue is in the cohort 'LAB'; did you mean 'lab'?"});
  EXPECT_EQ(caveats_of(config_of(queues + "office}")), Warnings{});
}

TEST(QueueFile, ABorrowingLimitInASmallerUnitLosesNothing) {
  const QueueConfig config =
      config_of("queues: [{name: a, cohort: c, quota: {memory: 2 GiB}, borrow: {memory: 1 MiB}}]");
  const Quota& quota = config.queues[0].quotas[0];
  EXPECT_EQ(quota.unit, "MiB");
  EXPECT_EQ(quota.amount, 2048);
  EXPECT_EQ(quota.borrow, 1);
}

TEST(QueueFile, DurationsRoundUpToSeconds) {
  const std::pair<const char*, Time> kCases[] = {{"0", 0},    {"90", 90},     {"0.2", 1},
                                                 {"5m", 300}, {"1.1h", 3960}, {"2d", 172800}};
  for (const auto& [text, seconds] : kCases) EXPECT_EQ(parse_duration(text), seconds) << text;
  for (const char* text : {"", "-1", "nan", "inf", "1e30", "5 m", "1w"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

}  // namespace
}  // namespace rq::test
