#include "base/units.hpp"

#include <gtest/gtest.h>

#include "base/numbers.hpp"

namespace rq {
namespace {

TEST(Units, ConvertsPrefixesRoundingUp) {
  EXPECT_EQ(convert_units(1, "TiB", "GiB"), 1024);
  EXPECT_EQ(convert_units(1, "GiB", "GB"), 2);
  EXPECT_EQ(convert_units(1000, "MB", "GB"), 1);
  EXPECT_EQ(convert_units(1001, "MB", "GB"), 2);
  EXPECT_EQ(convert_units(0, "B", "GB"), 0);
  EXPECT_EQ(convert_units(3, "KW", "kW"), 3);
  EXPECT_EQ(convert_units(3, "KB", "bytes"), 3000);
  EXPECT_EQ(convert_units(2, "W", "mW"), 2000);
  EXPECT_EQ(convert_units(2, "GB/s", "MB/s"), 2000);
  EXPECT_EQ(convert_units(2, "Gi", "MiB"), 2048);
  EXPECT_EQ(convert_units(2, "G", "B"), 2'000'000'000);
  EXPECT_EQ(convert_units(2, "kPa", "Pa"), 2000);
  EXPECT_EQ(convert_units(-1500, "MB", "GB"), -1);
}

TEST(Units, DoesNotOverflow) {
  EXPECT_EQ(convert_units(8, "EiB", "B"), kUnbounded);
  EXPECT_EQ(convert_units(kUnbounded - 1, "EiW", "mW"), kUnbounded);
  EXPECT_EQ(convert_units(kUnbounded, "B", "GB"), kUnbounded);
  EXPECT_EQ(convert_units(1'000'000'000'000, "EB", "PB"), 1'000'000'000'000'000);
}

TEST(Units, NeedsTheSameBase) {
  EXPECT_EQ(convert_units(7, "widgets", "widgets"), 7);
  EXPECT_EQ(convert_units(1, "GB", "W"), std::nullopt);
  EXPECT_EQ(convert_units(1, "Gb", "GB"), std::nullopt);
  EXPECT_EQ(convert_units(1, "mB", "B"), std::nullopt);
  EXPECT_EQ(convert_units(1, "GB", ""), std::nullopt);
  EXPECT_EQ(base_unit("GiB"), "B");
  EXPECT_EQ(base_unit("Mi"), "B");
  EXPECT_EQ(base_unit("minutes"), "minutes");
}

}  // namespace
}  // namespace rq
