// Keeps parsed files as templates with blanks, and drops the least recently used.
#include "io/document_cache.hpp"

#include <algorithm>

#include "io/document_builder.hpp"

namespace rq {
namespace {

/// Any word this short counts as one value toward the limits.
constexpr std::size_t kMaxWordBytes = 255;

bool starts_word(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         c == '/';
}

/// The word that `text` starts with, or "" if there is none that YAML takes for a string.
std::string_view leading_word(std::string_view text) {
  if (text.empty() || !starts_word(text[0])) return {};
  const auto end = std::find_if_not(text.begin(), text.end(),
                                    [](char c) { return starts_word(c) || c == '.' || c == '-'; });
  const std::string_view word(text.begin(), end);
  if (word.size() > kMaxWordBytes || word == "null" || word == "Null" || word == "NULL") return {};
  return word;
}

}  // namespace

const Document& DocumentCache::parse(const Input& input) {
  const std::string_view text = input.text;
  // JSON is quick to parse anyway. After a byte-order mark, yaml-cpp's offsets would be wrong.
  if (text.size() > kMaxLayoutBytes || starts_like_json(text) ||
      (!text.empty() && (text[0] & 0x80))) {
    return uncached_ = Document::parse(input, max_values_);
  }
  for (auto layout = layouts_.begin(); layout != layouts_.end(); ++layout) {
    if (!fits(*layout, text)) continue;
    ++hits_;
    layouts_.splice(layouts_.begin(), layouts_, layout);
    Document& document = layout->document;
    document.name_ = input.name;
    document.strings_.resize(layout->strings_size);
    for (std::size_t i = 0; i < words_.size(); ++i) {
      Document::Cell& cell = document.cells_[layout->blanks[i].cell];
      cell.begin = document.strings_.size();
      cell.size = words_[i].size();
      document.strings_ += words_[i];
    }
    return document;
  }

  std::vector<ScalarSource> sources;
  Document document = read_yaml(input, max_values_, &sources);
  std::vector<Blank> blanks = find_blanks(text, document, sources);
  const std::size_t strings_size = document.strings_.size();
  if (layouts_.size() == kMaxLayouts) layouts_.pop_back();
  layouts_.push_front({input.text, std::move(document), std::move(blanks), strings_size});
  return layouts_.front().document;
}

std::vector<DocumentCache::Blank> DocumentCache::find_blanks(
    std::string_view text, const Document& document, const std::vector<ScalarSource>& sources) {
  // A merge key copies cells, and a value that has several is left as it is.
  constexpr std::uint32_t kNone = ~0U;
  constexpr std::uint32_t kSeveral = kNone - 1;
  std::vector<std::uint32_t> cell_of_string(document.strings_.size() + 1, kNone);
  for (std::uint32_t i = 0; i < document.cells_.size(); ++i) {
    const Document::Cell& cell = document.cells_[i];
    if (cell.kind != Document::Kind::kScalar || cell.size == 0) continue;
    cell_of_string[cell.begin] = cell_of_string[cell.begin] == kNone ? i : kSeveral;
  }

  std::vector<Blank> blanks;
  for (const ScalarSource& source : sources) {
    const std::uint32_t cell = cell_of_string[source.begin];
    if (source.size == 0 || cell >= kSeveral || source.offset >= text.size()) continue;
    const char first = text[source.offset];
    const bool in_quotes = first == '"' || first == '\'';
    const std::uint32_t offset = source.offset + (in_quotes ? 1 : 0);
    if (leading_word(text.substr(offset)) != document.text(document.cells_[cell])) continue;
    if (in_quotes && !text.substr(offset + source.size).starts_with(first)) continue;
    blanks.push_back({offset, source.size, cell});
  }
  return blanks;
}

bool DocumentCache::fits(const Layout& layout, std::string_view text) {
  const std::string_view known = layout.text;
  words_.clear();
  std::size_t from = 0;
  for (const Blank& blank : layout.blanks) {
    const std::string_view fixed = known.substr(from, blank.offset - from);
    if (!text.starts_with(fixed)) return false;
    const std::string_view word = leading_word(text.substr(fixed.size()));
    if (word.empty()) return false;
    words_.push_back(word);
    text.remove_prefix(fixed.size() + word.size());
    from = blank.offset + blank.size;
  }
  return text == known.substr(from);
}

}  // namespace rq
