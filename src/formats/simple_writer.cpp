#include "formats/simple_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

namespace rq {
namespace {

/// A copy of this many bytes is two instructions, where one of any other length is a call. Text
/// is followed by as much padding, and so is the room that it is copied to.
constexpr std::size_t kShortCopy = 32;
constexpr std::size_t kMaxDigits = 20;

char* copy_padded(std::string_view text, char* to) {
  if (text.size() <= kShortCopy) {
    std::memcpy(to, text.data(), kShortCopy);
  } else {
    std::memcpy(to, text.data(), text.size());
  }
  return to + text.size();
}

/// The lines of the vertices of one kind that are held alike at one depth.
class Lines {
 public:
  Lines(const Kind& kind, const Listed& item, std::string_view hold)
      : numbered_(kind.numbered), amount_(item.amount) {
    text_.append(6, ' ').append(3 * (item.depth + 1), '-').append(kind.stem);
    before_id_ = text_.size();
    text_ += '[';
    append_number(text_, item.amount);
    text_.append(":").append(hold).append("]\n");
    after_id_ = text_.size() - before_id_;
    text_.append(kShortCopy, ' ');
  }

  Amount amount() const { return amount_; }
  std::size_t room_for(std::size_t lines) const {
    return lines * (before_id_ + kMaxDigits + after_id_) + kShortCopy;
  }

  char* write(std::int64_t id, char* to) const {
    to = copy_padded({text_.data(), before_id_}, to);
    if (numbered_) to = std::to_chars(to, to + kMaxDigits, id).ptr;
    return copy_padded({text_.data() + before_id_, after_id_}, to);
  }

  /// The lines of low ids are kept, so that a run of them is one copy.
  char* write(std::int64_t first_id, std::int64_t count, char* to) {
    if (count == 1 || first_id < 0 || first_id > kMaxKeptId) {
      for (std::int64_t i = 0; i < count; ++i) to = write(first_id + i, to);
      return to;
    }
    if (first_id + count >= std::ssize(starts_)) keep_lines_below(first_id + count);
    const std::size_t start = starts_[first_id];
    return copy_padded({kept_.data() + start, starts_[first_id + count] - start}, to);
  }

 private:
  /// Higher ids run across the machine, and their lines would seldom be used twice.
  static constexpr std::int64_t kMaxKeptId = 256;

  void keep_lines_below(std::int64_t end) {
    if (starts_.empty()) starts_.push_back(0);
    kept_.resize(room_for(end));
    for (std::int64_t id = std::ssize(starts_) - 1; id < end; ++id) {
      starts_.push_back(write(id, kept_.data() + starts_.back()) - kept_.data());
    }
  }

  bool numbered_;
  Amount amount_;
  std::string text_;
  std::size_t before_id_;
  std::size_t after_id_;
  std::string kept_;
  std::vector<std::size_t> starts_;
};

class SimpleWriter : public ResultWriter {
 public:
  explicit SimpleWriter(bool pretty) : pretty_(pretty) {}

  void write(const Result& result, std::string& out) override {
    std::size_t used = out.size();
    const std::size_t items = result.listing.size();
    for (std::size_t i = 0; i < items; ++i) {
      const Listed& item = result.listing[pretty_ ? items - 1 - i : i];
      Lines& lines = lines_for(result.graph, item);
      const std::size_t needed = used + lines.room_for(item.vertices.size());
      if (needed > out.size()) out.resize(needed + std::min(32 * (items - i), kLargestStep));

      char* to = out.data() + used;
      std::int64_t count = std::ssize(item.vertices);
      if (!pretty_) to = lines.write(item.first_id, count, to);
      while (pretty_ && count-- > 0) to = lines.write(item.first_id + count, to);
      used = to - out.data();
    }
    out.resize(used);
  }

 private:
  static constexpr std::size_t kLargestStep = 4096;
  static constexpr KindId kKindsKept = 256;
  static constexpr std::uint32_t kDepthsKept = 8;

  Lines& lines_for(const Graph& graph, const Listed& item) {
    const bool is_kept = item.kind < kKindsKept && item.depth < kDepthsKept;
    const std::size_t index =
        is_kept ? 1 + 2 * (item.kind * kDepthsKept + item.depth) + (item.exclusive ? 1 : 0) : 0;
    if (!is_kept || index >= lines_.size() || !lines_[index] ||
        lines_[index]->amount() != item.amount) {
      renew(index, graph.kinds()[item.kind], item);
    }
    return *lines_[index];
  }

  void renew(std::size_t index, const Kind& kind, const Listed& item) {
    const std::string_view hold = item.exclusive ? "exclusive" : "shared";
    const std::string_view mark = item.exclusive ? "x" : "s";
    if (index >= lines_.size()) lines_.resize(index + 1);
    lines_[index] = std::make_unique<Lines>(kind, item, pretty_ ? hold : mark);
  }

  bool pretty_;
  /// The first serves all that are not kept.
  std::vector<std::unique_ptr<Lines>> lines_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_simple_writer() { return std::make_unique<SimpleWriter>(false); }

std::unique_ptr<ResultWriter> make_pretty_simple_writer() {
  return std::make_unique<SimpleWriter>(true);
}

}  // namespace rq
