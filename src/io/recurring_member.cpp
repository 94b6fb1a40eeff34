#include "io/recurring_member.hpp"

namespace rq {

bool RecurringMember::recognizes(std::string_view rest, int line) {
  known_.reset();
  // Each text ends where its bracket closes, so a file that goes on with it has nothing else there.
  for (std::size_t i = 0; i < texts_.size() && !known_; ++i) {
    if (texts_[i].line == line && rest.starts_with(texts_[i].text)) known_ = i;
  }
  return known_.has_value();
}

std::optional<std::size_t> RecurringMember::remember() {
  if (new_text_.empty()) return std::nullopt;
  const std::size_t number = remembered_++ % capacity_;
  if (number == texts_.size()) texts_.emplace_back();
  texts_[number].text = new_text_;
  texts_[number].line = new_line_;
  return number;
}

}  // namespace rq
