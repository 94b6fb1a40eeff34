#include "graph/vertex_table.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <tuple>

#include "t/match/scenario.hpp"

namespace rq::model {
namespace {

TEST(VertexTable, AgreesWithARecordForEveryVertex) {
  Dice dice(1);
  VertexTable table;
  std::vector<std::tuple<KindId, std::int64_t, std::int32_t>> expected;
  const auto append = [&](KindId kind, std::int64_t id, std::int32_t rank, int count) {
    table.append(kind, id, rank, count, dice.percent(20));
    for (int i = 0; i < count; ++i) expected.emplace_back(kind, id + i, rank);
  };
  append(0, std::numeric_limits<std::int64_t>::max(), 0, 1);
  append(0, std::numeric_limits<std::int64_t>::min(), 0, 1);
  for (int i = 0; i < 300; ++i) {
    const std::int64_t id =
        dice.percent(70) ? std::get<1>(expected.back()) + 1 : dice.between(-1, 3);
    append(dice.between(0, 1), id, dice.between(-1, 0), dice.pick({0, 1, 1, 2, 63, 64, 130}));
    if (!dice.percent(5)) continue;
    const VertexId changed = dice.between(0, static_cast<int>(table.size()) - 1);
    table.set_kind(changed, std::get<0>(expected[changed]) = 7);
  }
  ASSERT_EQ(table.size(), expected.size());
  for (VertexId v = 0; v < table.size(); ++v) {
    ASSERT_EQ(std::tuple(table.kind(v), table.id(v), table.rank(v)), expected[v]) << v;
    const std::uint32_t further = table.alike_from(v) - 1;
    ASSERT_EQ(std::tuple(table.kind(v), table.id(v) + further, table.rank(v)),
              expected.at(v + further))
        << v;
  }
}

}  // namespace
}  // namespace rq::model
