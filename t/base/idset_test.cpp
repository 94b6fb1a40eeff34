#include "base/idset.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {
namespace {

TEST(Idset, ReadsEveryFormAndPrintsTheShortest) {
  EXPECT_EQ(Idset::parse("1,2,3,5,6,42").text(), "1-3,5-6,42");
  EXPECT_EQ(Idset::parse("[0-3,4-7,9]").text(), "0-7,9");
  EXPECT_EQ(Idset::parse("4-4").text(), "4");
  EXPECT_TRUE(Idset::parse("").empty());
  EXPECT_TRUE(Idset::parse("[]").empty());
}

TEST(Idset, RefusesWhatRfc22Forbids) {
  for (const char* text : {"3,1", "1,1", "5-2", "0-4,4", "01", "-1", "1-", "1,", ",1", "1 ,2", "a",
                           "[1", "1]", "[", "1-2-3", "+1", "9223372036854775808"}) {
    EXPECT_THROW(Idset::parse(text), Error) << text;
  }
}

TEST(Idset, HoldsTheLargestRangeWithoutExpandingIt) {
  Idset all = Idset::parse("0-9223372036854775807");
  EXPECT_EQ(all.size(), kUnbounded);
  EXPECT_TRUE(all.contains(kUnbounded));
  EXPECT_FALSE(all.contains(-1));
  all.insert(kUnbounded);
  all.insert(0);
  EXPECT_EQ(all.ranges().size(), 1);
}

TEST(Idset, AgreesWithAPlainSet) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Idset set;
    std::set<std::int64_t> model;
    for (int i = 0; i < 12; ++i) {
      const std::int64_t first = random() % 50;
      const std::int64_t last = first + random() % 4;
      set.insert({first, last});
      for (std::int64_t id = first; id <= last; ++id) model.insert(id);
    }
    std::vector<std::int64_t> ids;
    set.for_each([&](std::int64_t id) { ids.push_back(id); });
    ASSERT_EQ(ids, std::vector(model.begin(), model.end()));
    ASSERT_EQ(set.size(), model.size());
    ASSERT_EQ(Idset::parse(set.text()), set);
    for (std::int64_t id = 0; id < 55; ++id) ASSERT_EQ(set.contains(id), model.contains(id));
  }
}

}  // namespace
}  // namespace rq
