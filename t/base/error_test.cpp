#include "base/error.hpp"

#include <gtest/gtest.h>

namespace rq {
namespace {

TEST(Text, IsCutBetweenCharacters) {
  const std::string_view text = "a\u20acb";
  EXPECT_EQ(cut_to_bytes(text, 0), "");
  EXPECT_EQ(cut_to_bytes(text, 3), "a");
  EXPECT_EQ(cut_to_bytes(text, 4), "a\u20ac");
  EXPECT_EQ(cut_to_bytes(text, 9), text);
  const std::string start(59, 'x');
  EXPECT_EQ(quote_briefly(start + "\u20ac"), "'" + start + "...'");
}

}  // namespace
}  // namespace rq
