#include "flux/simple_lines.hpp"

namespace rq {

Lines::Lines(const Kind& kind, std::uint32_t depth, Amount amount, std::string_view hold)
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

char* Lines::write_unkept(std::int64_t first_id, std::int64_t count, char* to) {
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

Lines& LineBook::renew(const Kind& kind, std::size_t index, std::uint32_t depth, Amount amount,
                       bool exclusive) {
  if (index < kMostKept && index >= kept_.size()) kept_.resize(index + 1);
  std::unique_ptr<Lines>& lines = index < kMostKept ? kept_[index] : unkept_;
  lines = std::make_unique<Lines>(kind, depth, amount, holds_[exclusive ? 1 : 0]);
  return *lines;
}

}  // namespace rq
