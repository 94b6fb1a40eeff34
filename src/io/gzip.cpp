#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

namespace rq {

std::string gzip(std::string_view text) {
  constexpr int kWithGzipHeader = 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
  std::string bytes;
  std::array<char, 64 << 10> piece;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const uInt offered = std::min<std::size_t>(text.size(), 1 << 20);
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = deflate(&stream, offered == text.size() ? Z_FINISH : Z_NO_FLUSH);
    text.remove_prefix(offered - stream.avail_in);
    bytes.append(piece.data(), piece.size() - stream.avail_out);
  }
  return bytes;
}

}  // namespace rq
