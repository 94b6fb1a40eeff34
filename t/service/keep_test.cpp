// Bookings that outlast the service. One that is dropped without a word stands for a crash.

#include "service/keep.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <filesystem>

#include "service/service.hpp"
#include "site/load.hpp"
#include "t/support/program.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {
namespace {

using namespace service;

struct Kept {
  explicit Kept(const std::string& name) : keep(scratch_path(name)) { service.keep_in(keep); }

  std::string post(const std::string& path, std::multimap<std::string, std::string> parameters,
                   const std::string& padding = "") {
    const std::string body = contents_of("data/queues/5-workers.yaml") + padding;
    return service.answer({"POST", path, std::move(parameters), body}).body;
  }
  /// Each job with its placement.
  std::string jobs() {
    std::string text;
    for (const JobInfo& job : site->jobs().jobs) {
      text += fmt::format("{} {} {}\n", job.id, job.state,
                          site->job(job.id, true).holding.text.value_or(""));
    }
    return text;
  }

  Log log{[](std::string_view) {}};
  Keep keep;
  std::unique_ptr<Site> site = keep.state_file() ? Site::resume(*keep.state_file(), {})
                                                 : std::make_unique<Site>(built_in_machine());
  Service service{*site, log};
};

TEST(Keeping, WhatWasAnsweredIsThereAfterACrash) {
  std::optional<Kept> kept("crash");
  for (int round = 0; round < 3; ++round) {
    kept->post("/v1/match", {{"op", "without_allocating"}});
    kept->post("/v1/match", {{"op", "allocate_orelse_reserve"}});
    kept->post("/v1/submit", {{"runtime", "100"}});
    kept->post("/v1/submit", {{"queue", "absent"}});
    kept->post("/v1/advance", {{"by", "60"}});
    kept->post("/v1/cancel", {{"id", "1"}});
    const std::string before = kept->jobs();
    kept.emplace("crash");
    EXPECT_EQ(kept->jobs(), before);
  }
  EXPECT_EQ(kept->site->jobs().jobs.size(), 6U);
  EXPECT_EQ(kept->site->engine().now(), 180);
}

TEST(Keeping, ALongJournalGivesWayToAState) {
  std::optional<Kept> kept("long");
  for (int i = 0; i < 5; ++i) kept->post("/v1/match", {}, "#" + std::string(600'000, 'x'));
  EXPECT_EQ(kept->keep.state_file(), scratch_path("long") + "/3.state");
  EXPECT_FALSE(std::filesystem::exists(scratch_path("long/2.state")));
  const std::string before = kept->jobs();
  EXPECT_EQ(kept.emplace("long").jobs(), before);
}

TEST(Keeping, ExpiriesGoOnAndStayExpired) {
  std::optional<Kept> kept("expiry");
  kept->post("/v1/match", {{"ttl", "100"}});
  kept->post("/v1/match", {{"ttl", "1h"}});
  kept.emplace("expiry");
  kept.emplace("expiry").service.expire(Clock::now() + std::chrono::seconds(200));
  kept.emplace("expiry");
  EXPECT_EQ(kept->site->job(1, false).state, "CANCELED");
  EXPECT_EQ(kept->site->job(2, false).state, "ALLOCATED");
}

TEST(Keeping, NothingChangesWhileTheJournalCannotBeWritten) {
  std::optional<Kept> kept("full");
  kept->post("/v1/match", {{"ttl", "100"}});
  const std::string before = kept->jobs();
  const std::string journal = contents_of(scratch_path("full/1.journal"));

  // As on a disk that fills up, the first bytes of a record are written.
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{journal.size() + 10, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  const HttpReply reply = kept->service.answer({"POST", "/v1/cancel", {{"id", "1"}}});
  kept->service.expire(Clock::now() + std::chrono::seconds(200));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);

  EXPECT_EQ(reply.status, kUnavailable);
  EXPECT_NE(reply.body.find("1.journal: cannot write: No space"), std::string::npos) << reply.body;
  EXPECT_EQ(kept->jobs(), before);
  EXPECT_EQ(contents_of(scratch_path("full/1.journal")), journal);
  kept->post("/v1/cancel", {{"id", "1"}});
  EXPECT_EQ(kept.emplace("full").site->job(1, false).state, "CANCELED");
}

TEST(Keeping, ATornEndIsDroppedAndOtherDamageIsRefused) {
  std::optional<Kept> kept("torn");
  kept->post("/v1/match", {});
  kept->post("/v1/match", {});
  EXPECT_NE(refusal([] { Keep(scratch_path("torn")); }).find("another service"), std::string::npos);
  kept.reset();
  std::string journal = contents_of(scratch_path("torn/1.journal"));
  journal[40] ^= 1;
  scratch_file("torn/1.journal", journal);
  EXPECT_NE(refusal([&] { kept.emplace("torn"); }).find("damaged after 0"), std::string::npos);
  journal[40] ^= 1;
  scratch_file("torn/1.journal", journal.substr(0, journal.size() - 9));
  EXPECT_EQ(kept.emplace("torn").site->jobs().jobs.size(), 1U);
}

}  // namespace
}  // namespace rq::test
