// The lines of the formats `simple` and `pretty_simple`, such as "      ------core3[1:x]".
#pragma once

#include <cstring>
#include <memory>

#include "graph/graph.hpp"

namespace rq {

/// The lines of the vertices of one kind that are held alike at one depth.
class Lines {
 public:
  Lines(const Kind& kind, std::uint32_t depth, Amount amount, std::string_view hold)
      : numbered_(kind.numbered), amount_(amount) {
    text_.reserve(2 * kShortCopy);
    text_.append(6, ' ').append(3 * (std::size_t{depth} + 1), '-').append(kind.stem);
    before_id_ = text_.size();
    text_ += '[';
    append_number(text_, amount);
    text_.append(":").append(hold).append("]\n");
    after_id_ = text_.size() - before_id_;
    longest_ = text_.size() + kMaxDigits;
    text_.append(kShortCopy, ' ');
  }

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

  /// Seldom needed, so it stays out of the loops that write.
  [[gnu::noinline]] char* write_unkept(std::int64_t first_id, std::int64_t count, char* to) {
    // Higher ids run across the machine, and their lines would seldom be used twice.
    constexpr std::int64_t kMaxKeptId = 256;
    if (first_id < 0 || first_id > kMaxKeptId) {
      for (std::int64_t i = 0; i < count; ++i) to = write(first_id + i, to);
      return to;
    }
    if (starts_.empty()) starts_.push_back(0);
    kept_.resize(room_for(first_id + count));
    for (std::int64_t id = std::ssize(starts_) - 1; id < first_id + count; ++id) {
      starts_.push_back(write(id, kept_.data() + starts_.back()) - kept_.data());
    }
    return write(first_id, count, to);
  }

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
class LineCache {
 public:
  LineCache(std::string_view exclusive, std::string_view shared) : holds_{shared, exclusive} {}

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

  [[gnu::noinline]] Lines& renew(const Kind& kind, std::size_t index, std::uint32_t depth,
                                 Amount amount, bool exclusive) {
    if (index < kMostKept && index >= kept_.size()) kept_.resize(index + 1);
    std::unique_ptr<Lines>& lines = index < kMostKept ? kept_[index] : unkept_;
    lines = std::make_unique<Lines>(kind, depth, amount, holds_[exclusive ? 1 : 0]);
    return *lines;
  }

  std::string_view holds_[2];
  std::vector<std::unique_ptr<Lines>> kept_;
  std::unique_ptr<Lines> unkept_;
};

}  // namespace rq
