#include "io/input.hpp"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <fstream>

#include "t/base/or_error.hpp"

namespace rq {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

constexpr std::size_t kLimit = 1 << 20;

std::string decoded(std::string bytes, std::size_t limit = kLimit) {
  return or_error([&] { return decode_input("f", std::move(bytes), limit).text; });
}

std::string read_or_error(const std::string& path, std::size_t limit = kLimit) {
  return or_error([&] { return read_input(path, limit).text; });
}

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Input, ReadsFilesOfAnySizeAndLeavesPadding) {
  const std::string path = testing::TempDir() + "input_test." + std::to_string(getpid());
  for (const std::size_t size : {0, 1, 262'143, 262'144, 262'145, 700'000}) {
    std::string text(size, ' ');
    for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>('a' + i % 23);
    std::ofstream(path) << text;
    const Input input = read_input(path, size);
    EXPECT_EQ(input.name, path);
    EXPECT_TRUE(input.text == text) << size;
    EXPECT_GE(input.text.capacity(), size + kInputPadding);
  }
  EXPECT_EQ(read_or_error(path, 1000), path + ": too large: the limit is 1000 bytes");
  std::remove(path.c_str());
}

TEST(Input, ReadsAPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "a\r\nb", 4), 4);
  close(ends[1]);
  EXPECT_EQ(read_or_error("/dev/fd/" + std::to_string(ends[0])), "a\nb");
  close(ends[0]);
}

TEST(Input, SaysWhyAFileCannotBeRead) {
  EXPECT_EQ(read_or_error("no/such"), "no/such: cannot open: No such file or directory");
  EXPECT_EQ(read_or_error("."), ".: is a directory, not a file");
  EXPECT_EQ(read_or_error("/dev/zero"), "/dev/zero: too large: the limit is 1 MiB");
}

TEST(Input, ConvertsLineEndsAndDropsTheByteOrderMark) {
  EXPECT_EQ(decoded("a\r\nb\rc\n\r\r\nd\r"), "a\nb\nc\n\n\nd\n");
  EXPECT_EQ(decoded("\xEF\xBB\xBFx\r\n"), "x\n");
}

TEST(Input, ConvertsUtf16) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decoded(utf16(u"\uFEFFé€😀\r\n", big_endian)), "é€😀\n");
    EXPECT_EQ(decoded(utf16(u"a: é", big_endian)), "a: é");
    std::u16string long_text = u"a";
    std::string expected = "a";
    for (int i = 0; i < 40'000; ++i) {
      long_text += u"€😀";
      expected += "€😀";
    }
    EXPECT_TRUE(decoded(utf16(long_text, big_endian)) == expected);
    EXPECT_EQ(decoded(utf16(u"a\n\xD800z", big_endian)),
              "f:2: invalid UTF-16: a surrogate without its pair");
    EXPECT_THAT(decoded(utf16(u"a\xD800", big_endian)), HasSubstr("surrogate"));
    EXPECT_THAT(decoded(utf16(u"ab", big_endian) + "c"), HasSubstr("half a character"));
  }
  EXPECT_THAT(decoded("\xFF\xFE\0\0x\0\0\0"s), HasSubstr("UTF-32"));
}

TEST(Input, UndoesGzip) {
  EXPECT_EQ(decoded(gzipped("")), "");
  EXPECT_EQ(decoded(gzipped("one\r\n") + gzipped("two") + "\0\0"s), "one\ntwo");
  EXPECT_EQ(decoded(gzipped(utf16(u"\uFEFFab", false))), "ab");
  EXPECT_TRUE(decoded(gzipped(std::string(kLimit, 'x'))) == std::string(kLimit, 'x'));
}

TEST(Input, RefusesBadGzip) {
  const std::string good = gzipped("some text");
  EXPECT_EQ(decoded(good.substr(0, good.size() - 3)), "f: the gzip data is cut short");
  EXPECT_EQ(decoded(good + "junk"), "f: other data follows the gzip data");
  std::string damaged = good;
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THAT(decoded(damaged), HasSubstr("damaged gzip data"));
}

TEST(Input, RefusesAGzipBombBySizeOrByRatio) {
  const std::string member = gzipped(std::string(kLimit, 'x'));
  std::string bomb;
  for (int i = 0; i < 500; ++i) bomb += member;
  EXPECT_EQ(decoded(bomb), "f: too large: the limit is 1 MiB after gunzip");
  EXPECT_THAT(decoded(bomb, kLimit << 12), HasSubstr("256 times the compressed size"));
}

TEST(Input, PointsAtAFault) {
  const Input input{"f", "one\n\té\x1B two\n"};
  EXPECT_EQ(input.line_at(3), 1);
  EXPECT_EQ(input.line_at(4), 2);
  EXPECT_STREQ(input.error_at(9, "bad").what(), "f:2: bad\n   é? two\n      ^");
  EXPECT_STREQ(input.error_at(999, "bad").what(), "f:3: bad");
}

TEST(Input, ShowsAWindowOfALongLine) {
  const Input input{"f", std::string(5000, 'a') + "X" + std::string(5000, 'b')};
  EXPECT_EQ(input.error_at(5000, "bad").what(), "f:1: bad\n  ..." + std::string(60, 'a') + "X" +
                                                    std::string(59, 'b') + "...\n" +
                                                    std::string(65, ' ') + "^");
}

}  // namespace
}  // namespace rq
