#include "site/jobspec_cache.hpp"

#include <gtest/gtest.h>

#include <cstdio>

#include "engine/engine.hpp"
#include "site/load.hpp"
#include "t/support/program.hpp"

namespace rq {
namespace {

std::string write_jobspec_for(int cores) {
  return test::scratch_file("cached.yaml",
                            "version: 1\nresources: [{type: core, count: " + std::to_string(cores) +
                                "}]\ntasks: []\nattributes: {}\n");
}

Amount cores_asked(const JobspecCache::Parsed& parsed) {
  return parsed.query->request().resources.front().count.min();
}

TEST(JobspecCache, SeesEveryEditMadeBeforeItWasAsked) {
  const Engine engine(built_in_machine());
  JobspecCache cache(engine);
  // These are of one size, and most fall within one tick of the file system's clock.
  for (int cores = 1; cores < 10; ++cores) {
    const std::string path = write_jobspec_for(cores);
    EXPECT_EQ(cores_asked(cache.get({path})), cores);
  }
}

TEST(JobspecCache, LooksOnceForWhatWasAskedTogether) {
  const Engine engine(built_in_machine());
  JobspecCache cache(engine);
  const std::string path = write_jobspec_for(3);
  const Instant asked_at = this_instant() - 1;
  EXPECT_EQ(cores_asked(cache.get({path, nullptr, asked_at})), 3);
  ASSERT_EQ(std::remove(path.c_str()), 0);
  EXPECT_EQ(cores_asked(cache.get({path, nullptr, asked_at})), 3);
  EXPECT_THROW(cache.get({path}), UnreadableFile);
}

}  // namespace
}  // namespace rq
