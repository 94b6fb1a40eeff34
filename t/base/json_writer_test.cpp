#include "io/json_writer.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>

namespace rq {
namespace {

template <typename Value>
std::string as_json(const Value& value) {
  std::string out;
  JsonWriter(out).value(value);
  return out;
}

TEST(JsonWriter, SeparatesMembersAndElements) {
  std::string out = "> ";
  JsonWriter json(out);
  json.begin_object().member("a", 1).member("b", "x").key("c").begin_array();
  json.value(true).null().begin_object().end_object().begin_array().end_array().raw("[1]");
  json.end_array().member("d", std::string("y")).end_object();
  EXPECT_EQ(out, R"(> {"a": 1, "b": "x", "c": [true, null, {}, [], [1]], "d": "y"})");
}

TEST(JsonWriter, WritesNumbersExactly) {
  EXPECT_EQ(as_json(std::numeric_limits<std::int64_t>::min()), "-9223372036854775808");
  EXPECT_EQ(as_json(std::numeric_limits<std::uint64_t>::max()), "18446744073709551615");
  EXPECT_EQ(as_json(0.1), "0.1");
  EXPECT_EQ(as_json(2.5e-300), "2.5e-300");
  EXPECT_EQ(as_json(std::numeric_limits<double>::infinity()), "null");
  EXPECT_EQ(as_json(std::numeric_limits<double>::quiet_NaN()), "null");
}

TEST(JsonWriter, EscapesQuotesAndControlCharacters) {
  EXPECT_EQ(as_json("a\"b\\c\n\t\x1f/"), R"("a\"b\\c\n\t\u001f/")");
  EXPECT_EQ(as_json(std::string(1, '\0')), R"("\u0000")");
}

TEST(JsonWriter, KeepsUtf8AndReplacesOtherBytes) {
  EXPECT_EQ(as_json("é€😀"), "\"é€😀\"");
  EXPECT_EQ(as_json("x\xe9y"), R"("x\ufffdy")");
  EXPECT_EQ(as_json("\xe2\x82"), R"("\ufffd\ufffd")");
  EXPECT_EQ(as_json("\xc0\xaf"), R"("\ufffd\ufffd")");
  EXPECT_EQ(as_json("\xed\xa0\x80"), R"("\ufffd\ufffd\ufffd")");
  EXPECT_EQ(as_json("\xf4\x90\x80\x80"), R"("\ufffd\ufffd\ufffd\ufffd")");
}

}  // namespace
}  // namespace rq
