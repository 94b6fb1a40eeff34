// The election, against a Lease that is kept in memory.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "live/lease.hpp"
#include "t/service/objects.hpp"

namespace rq::test {
namespace {

using namespace service;
using namespace std::chrono_literals;

struct Election : testing::Test {
  ApiReply answer(const ApiCall& call) {
    if (call.method == "GET") return stored.empty() ? ApiReply{kNotFound} : ApiReply{kOk, stored};
    if (before_a_write) std::exchange(before_a_write, nullptr)();
    if (json_at(call.body, "metadata/resourceVersion") !=
        (stored.empty() ? "" : std::to_string(version))) {
      return {kConflict};
    }
    stored =
        fmt::format(R"({{"metadata": {{"resourceVersion": "{0}"}}, "spec": {{"renewTime": "{0}", )"
                    R"("holderIdentity": "{1}", "leaseDurationSeconds": {2}}}}})",
                    ++version, json_at(call.body, "spec/holderIdentity"),
                    json_at(call.body, "spec/leaseDurationSeconds"));
    return {kOk, stored};
  }

  std::string claim(Lease& lease, Clock::duration later = 0s) {
    now += later;
    return lease.claim([this] { return now; }).value_or("unknown");
  }

  std::string stored;
  int version = 0;
  std::function<void()> before_a_write;
  Clock::time_point now = Clock::now();
  Log log{[](std::string_view text) { ADD_FAILURE() << text; }};
  Lease a{{.scheduler_name = "s"}, "a", std::bind_front(&Election::answer, this), log};
  Lease b{{.scheduler_name = "s"}, "b", std::bind_front(&Election::answer, this), log};
};

TEST_F(Election, AnotherLeadsOnlyAfterAWholeDurationWithoutRenewalOrARelease) {
  EXPECT_EQ(claim(a), "");
  EXPECT_EQ(claim(b, 1h), "a");
  EXPECT_EQ(claim(a, 14s), "");
  EXPECT_EQ(claim(b, 14s), "a");
  EXPECT_EQ(claim(b, 14s), "a");
  EXPECT_EQ(claim(b, 2s), "");
  a.release();
  EXPECT_EQ(claim(a), "b");
  b.release();
  EXPECT_EQ(claim(a), "");
}

TEST_F(Election, OfTwoThatClaimAtOnceOneWinsAndADeletedLeaseMustStillLapse) {
  before_a_write = [this] { EXPECT_EQ(claim(b), ""); };
  EXPECT_EQ(claim(a), "unknown");
  EXPECT_EQ(claim(a), "b");
  stored.clear();
  EXPECT_EQ(claim(a, 14s), "b");
  EXPECT_EQ(claim(a, 2s), "");
}

}  // namespace
}  // namespace rq::test
