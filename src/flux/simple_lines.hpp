#pragma once

#include <charconv>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "graph/graph.hpp"

// The lines of the formats `simple` and `pretty_simple`, such as "      ------core3[1:x]".

namespace rq {

/// The lines of the vertices of one kind that are held alike at one depth.
class Lines {
 public:
  Lines(const Kind& kind, std::uint32_t depth, Amount amount, std::string_view hold);

  Amount amount() const { return amount_; }
  /// Writing may touch more bytes than it fills.
  std::size_t room_for(std::size_t lines) const { return lines * longest_ + kShortCopy; }

  /// These return the end of what they wrote.
  char* write(std::int64_t id, char* to) const {
    to = copy_padded({text_.data(), before_id_}, to);
    if (numbered_) to = write_id(id, to);
    return copy_padded({text_.data() + before_id_, after_id_}, to);
  }
  char* write(std::int64_t first_id, std::int64_t count, char* to) {
    if (first_id < 0 || first_id >= std::ssize(starts_) - count) {
      return write_unkept(first_id, count, to);
    }
    const std::size_t start = starts_[first_id];
    return copy_padded({kept_.data() + start, starts_[first_id + count] - start}, to);
  }

 private:
  /// A copy of this many bytes is a few instructions, where one of any other length is a call. Text
  /// is followed by as much padding, and so is the room that it is copied to.
  static constexpr std::size_t kShortCopy = 64;
  static constexpr std::size_t kMaxDigits = 20;

  static char* copy_padded(std::string_view text, char* to) {
    if (text.size() <= kShortCopy / 2) {
      std::memcpy(to, text.data(), kShortCopy / 2);
    } else if (text.size() <= kShortCopy) {
      std::memcpy(to, text.data(), kShortCopy);
    } else {
      std::memcpy(to, text.data(), text.size());
    }
    return to + text.size();
  }

  /// Up to four digits without a loop or a branch, which is most ids.
  static char* write_id(std::int64_t id, char* to) {
    if (id < 0 || id > 9999) return std::to_chars(to, to + kMaxDigits, id).ptr;
    const auto number = static_cast<std::uint32_t>(id);
    for (const std::uint32_t power : {1000U, 100U, 10U}) {
      *to = static_cast<char>('0' + number / power % 10);
      to += number >= power ? 1 : 0;
    }
    *to = static_cast<char>('0' + number % 10);
    return to + 1;
  }

  char* write_unkept(std::int64_t first_id, std::int64_t count, char* to);

  bool numbered_;
  Amount amount_;
  std::string text_;
  std::size_t before_id_;
  std::size_t after_id_;
  std::size_t longest_;
  /// The lines of low ids, so that a run of them is one copy.
  std::string kept_;
  std::vector<std::size_t> starts_;
};

/// Keeps the lines of the kinds that it has met, in bounded memory.
class LineBook {
 public:
  LineBook(std::string_view exclusive, std::string_view shared) : holds_{shared, exclusive} {}

  /// Valid until the next call.
  Lines& lines_for(const Graph& graph, KindId kind, std::uint32_t depth, Amount amount,
                   bool exclusive) {
    const std::size_t index = 2 * (std::size_t{kind} * kDepthsKept + depth) + (exclusive ? 1 : 0);
    if (depth < kDepthsKept && index < kept_.size() && kept_[index] &&
        kept_[index]->amount() == amount) {
      return *kept_[index];
    }
    return renew(graph.kinds()[kind], depth < kDepthsKept ? index : kMostKept, depth, amount,
                 exclusive);
  }

 private:
  static constexpr std::uint32_t kDepthsKept = 8;
  static constexpr std::size_t kMostKept = 4096;

  Lines& renew(const Kind& kind, std::size_t index, std::uint32_t depth, Amount amount,
               bool exclusive);

  std::string_view holds_[2];
  std::vector<std::unique_ptr<Lines>> kept_;
  std::unique_ptr<Lines> unkept_;
};

}  // namespace rq
