#include "flux/find_expression.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace rq {
namespace {

using testing::HasSubstr;

Criterion criterion(const std::string& text) {
  return FindExpression::parse(text).criteria().at(0);
}

TEST(FindExpression, ReadsCriteria) {
  using enum Criterion::Kind;
  const std::pair<const char*, Criterion::Kind> cases[] = {{"status=UP", kUp},
                                                           {"status=Down", kDown},
                                                           {"sched-now=allocated", kAllocated},
                                                           {"sched-now=free", kFreeNow},
                                                           {"sched-future=reserved", kReserved},
                                                           {"sched-future=free", kFreeInFuture},
                                                           {"agfilter=t", kFilter},
                                                           {"agfilter=FALSE", kNoFilter},
                                                           {"jobid-alloc=1", kJobAllocation},
                                                           {"jobid-reserved=1", kJobReservation},
                                                           {"jobid-span=1", kJobSpan},
                                                           {"jobid-tag=1", kJobTag}};
  for (const auto& [text, kind] : cases) EXPECT_EQ(criterion(text).kind, kind) << text;
  EXPECT_EQ(criterion("jobid-tag=42").job, 42);
}

TEST(FindExpression, MatchesNamesAndProperties) {
  const Criterion names = criterion("names=Node[1-2],login");
  EXPECT_TRUE(names.matches_name("Node1"));
  EXPECT_TRUE(names.matches_name("node2"));
  EXPECT_FALSE(names.matches_name("node3"));
  const Properties properties = {{"Arch", "X86"}, {"ssd", ""}, {"a=b", ""}};
  for (const std::string found : {"Arch", "Arch=X86", "SSD", "ssd=", "a=b"}) {
    EXPECT_TRUE(criterion("property=" + found).matches_properties(properties)) << found;
  }
  for (const std::string missing : {"gpu", "Arch=arm", "Arch=", "a"}) {
    EXPECT_FALSE(criterion("property=" + missing).matches_properties(properties)) << missing;
  }
}

TEST(FindExpression, AppliesOperatorsFromLeftToRight) {
  const auto truth = [](std::string_view sketch) {
    std::string text;
    for (const char c : sketch) {
      text += c == 'T' ? "status=up" : c == 'F' ? "status=down" : std::string{c};
    }
    return FindExpression::parse(text).evaluate(
        [](const Criterion& c) { return c.kind == Criterion::Kind::kUp; });
  };
  for (const char* yes : {"T", "T T", "F or T", "F and F or T", "T or (F and F)", "(F)or((T))"}) {
    EXPECT_TRUE(truth(yes)) << yes;
  }
  for (const char* no : {"F", "T F", "F or F", "T or F and F", "T or T F", "F (T or T)"}) {
    EXPECT_FALSE(truth(no)) << no;
  }
}

TEST(FindExpression, SaysWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "at the end"},
      {"status=up or", "at the end"},
      {"and status=up", "before 'and'"},
      {"()", "before ')'"},
      {"(status=up", "never closed"},
      {"status=up)", "has no '('"},
      {"status=up OR status=down", "did you mean 'or'?"},
      {"staus=up", "did you mean 'status'?"},
      {"sched-now=reserved", "valid: allocated, free"},
      {"jobid-alloc=-1", "not a job id"},
      {"property=", "needs NAME"},
      {"names=a[", "a["},
      {std::string(100'000, '('), "nested too deeply"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { FindExpression::parse(test.first); },
                testing::ThrowsMessage<Error>(HasSubstr(test.second)));
  }
}

}  // namespace
}  // namespace rq
