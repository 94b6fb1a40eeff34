// A PNG with a palette is four chunks around zlib's output.

#include <zlib.h>

#include <charconv>
#include <new>

#include "replay/chart.hpp"

namespace rq {
namespace {

std::string big_endian(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

const Bytef* bytes_of(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

std::string chunk(std::string_view type, const std::string& data) {
  const std::string body = std::string(type) + data;
  return big_endian(data.size()) + body + big_endian(crc32(0, bytes_of(body), body.size()));
}

std::string compressed(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(out.data()), &size, bytes_of(bytes), bytes.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  out.resize(size);
  return out;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<std::uint8_t>(group[i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      out += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return out;
}

}  // namespace

std::string png_address(std::span<const std::uint8_t> pixels, std::uint32_t width,
                        std::span<const std::string> palette) {
  std::string colours;
  for (const std::string& colour : palette) {
    std::uint32_t rgb = 0;
    std::from_chars(colour.data() + 1, colour.data() + colour.size(), rgb, 16);
    colours += big_endian(rgb).substr(1);
  }
  std::string rows;
  for (std::size_t at = 0; at < pixels.size(); at += width) {
    rows += '\0';
    rows.append(pixels.begin() + at, pixels.begin() + at + width);
  }
  const std::string eight_bit_indexes = {8, 3, 0, 0, 0};
  const std::string header =
      big_endian(width) + big_endian(pixels.size() / width) + eight_bit_indexes;
  return "data:image/png;base64," +
         base64("\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunk("PLTE", colours) +
                chunk("tRNS", {'\0'}) + chunk("IDAT", compressed(rows)) + chunk("IEND", ""));
}

}  // namespace rq
