#include "io/document.hpp"

#include <gmock/gmock.h>

#include <random>

#include "io/document_cache.hpp"
#include "t/base/or_error.hpp"

namespace rq {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string dump(Value value, bool lines) {
  std::string text;
  if (value.is_null()) text = "~";
  if (value.is_scalar()) text = std::string(value.text()) + (value.is_quoted() ? "'" : "");
  if (value.is_list()) {
    for (const Value item : value.items()) text += (text.empty() ? "" : " ") + dump(item, lines);
    text = "[" + text + "]";
  }
  if (value.is_map()) {
    for (const Member member : value.members()) {
      text += (text.empty() ? "" : " ") + std::string(member.key.text()) + "=";
      text += dump(member.value, lines);
    }
    text = "{" + text + "}";
  }
  return lines && value.line() > 0 ? text + "@" + std::to_string(value.line()) : text;
}

/// The documents of `text`, with ' after each quoted scalar; or the error.
std::string tree(const std::string& text, bool lines = false) {
  return or_error([&] { return dump(Document::parse({"f", text}).roots(), lines); });
}

/// The error that `use` meets in the value of the key `k`.
template <class Use>
std::string misuse(const std::string& value, Use use) {
  return or_error([&] {
    const Document document = Document::parse({"f", "\nk: " + value});
    use(document.roots().items()[0].at("k"));
    return std::string("no error");
  });
}

std::string repeated(const std::string& piece, int times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

TEST(Document, ReadsYaml) {
  EXPECT_EQ(tree("a: 1\nb: ['2', \"\", ~, !!str 3]\nc: |\n  x\n"), "[{a=1 b=[2' ' ~ 3'] c=x\n'}]");
  EXPECT_EQ(tree("a:\n\nb:\n  - x\n  - y\n", true), "[{a=~@1 b=[x@4 y@5]@4}@1]");
  EXPECT_EQ(tree("{a: 1, b: [x]}"), "[{a=1 b=[x]}]");
  EXPECT_EQ(tree("a: 1\n---\n- b\n...\n---\n"), "[{a=1} [b] ~]");
  for (const char* nothing : {"", "\n", " \n ", "# only this\n"}) EXPECT_EQ(tree(nothing), "[]");
  EXPECT_EQ(tree("ab\n"), "[ab]");
}

TEST(Document, ReadsJsonWithLines) {
  EXPECT_EQ(tree("\n{\"a\": [1.5e3 ,\ntrue, null],\n\n\t\"b\":{}}\n", true),
            "[{a=[1.5e3@2 true@3 ~@3]@2 b={}@5}@2]");
  EXPECT_EQ(tree(R"({"\u00e9": "\ud83d\ude00\/", "n": 123456789012345678901234})"),
            "[{é=😀/' n=123456789012345678901234}]");
  EXPECT_EQ(tree("[1]\n---\n[2]"), "[[1] [2]]");
}

TEST(Document, LocatesFaultsInLargeJson) {
  const std::string before = "[\n" + repeated("\"" + std::string(1000, 'x') + "\",\n", 1100);
  EXPECT_EQ(Document::parse({"f", before + "1]"}).roots().items()[0].items().size(), 1101);
  for (const char* fault : {"{\"a\" 1}", "1 2", "nul", "tru", "1x", "\"open", "\"\xFF\"", "}"}) {
    EXPECT_THAT(tree(before + fault + ",\n2,\n3]"), StartsWith("f:1102: invalid JSON")) << fault;
  }
  EXPECT_THAT(tree(before + "[1]"), StartsWith("f:1102: invalid JSON"));
  EXPECT_THAT(tree(before + "1"), HasSubstr("ends before"));
  EXPECT_THAT(tree(before + "1] []"), HasSubstr("more text follows"));
}

TEST(Document, LocatesFaultsInYaml) {
  EXPECT_THAT(tree("a: 1\nb: c: d\n"), StartsWith("f:2: invalid YAML"));
  EXPECT_THAT(tree("a: 1\nb: [c\n\n"), StartsWith("f:2: invalid YAML"));
  EXPECT_THAT(tree("a: \"never closed\nb: 1\n"), HasSubstr("invalid YAML"));
  EXPECT_THAT(tree("a: 'never closed\nb: 1\n  "), HasSubstr("invalid YAML"));
  EXPECT_THAT(tree(","), HasSubstr("unexpected character"));
  EXPECT_THAT(tree("a: 1\n\4b: 2"), StartsWith("f:2: invalid YAML: a control character"));
  EXPECT_EQ(tree("[a]: 1"), "f:1: a key must be a string");
}

TEST(Document, RefusesDuplicateKeys) {
  EXPECT_EQ(tree("a: 1\nb: 2\n'a': 3"), "f:3: duplicate key 'a', first on line 1");
  EXPECT_EQ(tree("{\"a\": 1,\n\"a\": 1}"), "f:2: duplicate key 'a', first on line 1");
  std::string many;
  for (int i = 1; i <= 40; ++i) many += "k" + std::to_string(i) + ": x\n";
  EXPECT_THAT(tree(many), StartsWith("[{k1=x"));
  EXPECT_EQ(tree(many + "k7: y"), "f:41: duplicate key 'k7', first on line 7");
}

TEST(Document, ResolvesAliasesAndMergeKeys) {
  EXPECT_EQ(tree("a: &x [1, &y z]\nb: *x\n*y : *y"), "[{a=[1 z] b=[1 z] z=z}]");
  EXPECT_EQ(tree("- &a {p: 1, q: 1}\n- &b {q: 2, r: 2}\n- {<<: [*a, *b], p: 3}\n- <<: *b"),
            "[[{p=1 q=1} {q=2 r=2} {p=3 q=1 r=2} {q=2 r=2}]]");
  EXPECT_EQ(tree("'<<': 1"), "[{<<=1}]");
  EXPECT_EQ(tree("<<: 1"), "f:1: '<<' must be a map or a list of maps");
  EXPECT_THAT(tree("&a [*a]"), HasSubstr("a value that contains it"));
  EXPECT_THAT(tree("&a x\n---\n*a"), StartsWith("f:3: invalid YAML"));
}

TEST(Document, LimitsDepth) {
  const auto nested = [](int depth) { return repeated("[", depth) + repeated("]", depth); };
  EXPECT_EQ(tree(nested(200)), nested(201));
  EXPECT_THAT(tree(nested(201)), HasSubstr("nested too deeply"));
  EXPECT_THAT(tree(repeated("- ", 100'000)), HasSubstr("nested too deeply"));
  EXPECT_THAT(tree("a: " + repeated("[", 400'000)), HasSubstr("nested too deeply"));
  EXPECT_THAT(tree("- &a " + nested(199) + "\n- [*a]"), StartsWith("f:2: nested too deeply"));
}

TEST(Document, LimitsSize) {
  std::string laughs = "- &a0 x\n";
  for (int i = 0; i < 30; ++i) {
    laughs += "- &a" + std::to_string(i + 1) + " [" + repeated("*a" + std::to_string(i) + ",", 5);
    laughs += "]\n";
  }
  EXPECT_THAT(tree(laughs), HasSubstr("aliases expand to too many values"));
  EXPECT_NO_THROW(Document::parse({"f", "[1, 2]"}, 3));
  EXPECT_THROW(Document::parse({"f", "[1, 2, 3]"}, 3), Error);
}

TEST(Value, ConvertsScalars) {
  const Document document = Document::parse(
      {"f", "- 12\n- '+7'\n- 0x1F\n- 010\n- -9223372036854775808\n- 1.e3\n- Yes\n- false\n- .inf"});
  const auto items = document.roots().items()[0].items();
  EXPECT_EQ(items[0].integer(), 12);
  EXPECT_EQ(items[1].integer(), 7);
  EXPECT_EQ(items[2].integer(), 31);
  EXPECT_EQ(items[3].integer(), 8);
  EXPECT_EQ(items[4].integer(), INT64_MIN);
  EXPECT_EQ(items[5].try_integer(), std::nullopt);
  EXPECT_EQ(items[5].number(), 1000);
  EXPECT_TRUE(items[6].boolean());
  EXPECT_FALSE(items[7].boolean());
  EXPECT_EQ(items[8].try_number(), std::nullopt);
}

TEST(Value, NamesTheKeyAndTheFault) {
  const auto integer = [](Value v) { v.integer(); };
  EXPECT_EQ(misuse("x", integer), "f:2: 'k' must be an integer, not 'x'");
  EXPECT_THAT(misuse("9223372036854775808", integer), HasSubstr("fits in 64 bits"));
  EXPECT_EQ(misuse("[]", [](Value v) { v.text(); }), "f:2: 'k' must be a string, not a list");
  EXPECT_EQ(misuse("", [](Value v) { v.items(); }), "f:2: 'k' must be a list, not empty");
  EXPECT_EQ(misuse("{}", [](Value v) { v.boolean(); }),
            "f:2: 'k' must be true or false, not a map");
  EXPECT_EQ(misuse("{a: 1}", [](Value v) { v.at("b"); }), "f:2: 'k' lacks the key 'b'");
  const std::vector<std::string_view> known = {"color"};
  EXPECT_THAT(misuse("{colour: 1}", [&](Value v) { v.allow_keys(known); }),
              HasSubstr("did you mean 'color'?"));
}

class DocumentCacheTest : public testing::Test {
 protected:
  /// Whether it was a hit. Fails the test unless the result equals that of a whole parse.
  bool check(const std::string& text) {
    const std::size_t hits = cache_.hits();
    EXPECT_EQ(or_error([&] {
                return dump(cache_.parse({"f", text}).roots(), true);
              }),
              tree(text, true))
        << text;
    return cache_.hits() > hits;
  }

  DocumentCache cache_{1'000'000};
};

TEST_F(DocumentCacheTest, ReusesALayoutWhenOnlyWordsDiffer) {
  EXPECT_FALSE(check("a: 1\nb: [x, \"y\"]\n"));
  EXPECT_TRUE(check("a: 1234.5\nb: [/usr/bin, \"my-app\"]\n"));
  EXPECT_TRUE(check("a: 1\nb: [x, \"y\"]\n"));
  EXPECT_EQ(cache_.parse({"other", "a: 2\nb: [x, \"y\"]\n"}).name(), "other");
  EXPECT_FALSE(check("a: null\nb: [x, \"y\"]\n"));
  EXPECT_FALSE(check("a: 1 2\nb: [x, \"y\"]\n"));
  EXPECT_FALSE(check("b: 1\nb: [x, \"y\"]\n"));
}

TEST_F(DocumentCacheTest, LeavesSharedValuesAlone) {
  EXPECT_FALSE(check("a: &m {p: 1}\nb: {<<: *m}\nc: &s 1\nd: *s\n"));
  EXPECT_FALSE(check("a: &m {p: 2}\nb: {<<: *m}\nc: &s 1\nd: *s\n"));
  EXPECT_FALSE(check("a: &m {p: 1}\nb: {<<: *m}\nc: &s 2\nd: *s\n"));
}

TEST_F(DocumentCacheTest, ForgetsTheLeastRecentlyUsed) {
  for (std::size_t i = 0; i <= DocumentCache::kMaxLayouts; ++i) check(std::to_string(i) + ": x");
  EXPECT_TRUE(check("1: y"));
  EXPECT_FALSE(check("0: y"));
}

TEST_F(DocumentCacheTest, EqualsAWholeParseOfRandomText) {
  const std::vector<std::string> pieces = {
      "@",    "@",    "@",  "\"@\"", "'@'",     ": ", "k: ", "\nj: ",  "\n",  "\n  ", "- ",
      "\n- ", "[",    "]",  "{",     "}",       ", ", "[@]", "{i: @}", "&a ", "*a",   "<<: ",
      " #",   "|\n ", "? ", "!t ",   "\n---\n", " ",  ":",   "\"",     "\\",  "é"};
  const std::vector<std::string> words = {"a", "1",    "22",  "x-y",  "k",     "/p.q", "b",
                                          "c", "null", "---", "true", "long_", "0.5",  "d..."};
  std::mt19937 random(1);
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    std::string layout;
    for (int n = 1 + random() % 8; n > 0; --n) layout += pieces[random() % pieces.size()];
    for (int variant = 0; variant < 3; ++variant) {
      std::string text;
      for (const char c : layout) {
        text += c == '@' ? words[random() % words.size()] : std::string{c};
      }
      check(text);
    }
  }
  EXPECT_GT(cache_.hits(), 500);
}

}  // namespace
}  // namespace rq
