#include "base/hostlist.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {
namespace {

using Names = std::vector<std::string>;

Names expanded(std::string_view text) { return Hostlist::parse(text).first(100); }

std::string compressed(const Names& names) {
  Hostlist list;
  for (const std::string& name : names) list.append(name);
  return list.text();
}

TEST(Hostlist, ExpandsInOrderWithRepeats) {
  EXPECT_EQ(expanded(""), Names{});
  EXPECT_EQ(expanded("login,n[3,1-2,1]-ib"), (Names{"login", "n3-ib", "n1-ib", "n2-ib", "n1-ib"}));
  EXPECT_EQ(expanded("[8-10]"), (Names{"8", "9", "10"}));
  EXPECT_EQ(expanded("a1, b2,,c"), (Names{"a1", "b2", "c"}));
}

TEST(Hostlist, LeadingZerosPadTheirOwnRange) {
  EXPECT_EQ(expanded("n[00-2]"), (Names{"n00", "n01", "n02"}));
  EXPECT_EQ(expanded("n[099-100,5]"), (Names{"n099", "n100", "n5"}));
}

TEST(Hostlist, CompressesOnlyTrailingNumbersOfNeighbours) {
  EXPECT_EQ(compressed({"n9", "n10", "n11", "n3"}), "n[9-11,3]");
  EXPECT_EQ(compressed({"n1", "n01", "n02", "n3"}), "n[1,01-02,3]");
  EXPECT_EQ(compressed({"n", "n", "n1", "m2", "n2"}), "n,n,n1,m2,n2");
  EXPECT_EQ(compressed({"n1-ib", "n2-ib"}), "n1-ib,n2-ib");
  EXPECT_EQ(compressed({"r1n2", "r1n3", "r2n4"}), "r1n[2-3],r2n4");
  EXPECT_EQ(compressed({"n99999999999999999999"}), "n99999999999999999999");
}

TEST(Hostlist, ContainsRespectsPaddingPrefixAndSuffix) {
  const Hostlist list = Hostlist::parse("login,r1[08-11]-ib,n[0-9223372036854775807]");
  for (const char* name : {"login", "r108-ib", "r111-ib", "n0", "n123456789012"}) {
    EXPECT_TRUE(list.contains(name)) << name;
  }
  for (const char* name :
       {"", "login1", "r18-ib", "r1008-ib", "r112-ib", "r108", "n", "n01", "n-0"}) {
    EXPECT_FALSE(list.contains(name)) << name;
  }
}

TEST(Hostlist, BoundsItsExpansion) {
  const Hostlist huge = Hostlist::parse("n[0-9223372036854775807]");
  EXPECT_EQ(huge.size(), kUnbounded);
  EXPECT_EQ(huge.first(2), (Names{"n0", "n1"}));
  EXPECT_EQ(Hostlist::parse("n[1-3]").first(2), (Names{"n1", "n2"}));
  EXPECT_THROW(Hostlist::parse(std::string(300, 'n') + "[1-2]"), Error);
}

TEST(Hostlist, RefusesMalformedLists) {
  for (const char* text : {"n[1", "n]", "n[[1]]", "n[]", "n[1,]", "n[3-1]", "n[a]", "n[1]m[2]",
                           "n[-1]", "n[99999999999999999999]", "a\nb"}) {
    EXPECT_THROW(Hostlist::parse(text), Error) << text;
  }
}

TEST(Hostlist, CompressedNamesExpandToThemselves) {
  std::mt19937 random(2);
  const Names prefixes = {"n", "n0", "n00", "", "r2n"};
  for (int round = 0; round < 500; ++round) {
    Names names;
    for (int i = 0; i < 8; ++i) {
      names.push_back(prefixes[random() % (1 + round % 5)] + std::to_string(8 + random() % 4));
    }
    const Hostlist list = Hostlist::parse(compressed(names));
    ASSERT_EQ(list.first(9), names);
    for (const std::string& name : names) ASSERT_TRUE(list.contains(name));
  }
}

}  // namespace
}  // namespace rq
