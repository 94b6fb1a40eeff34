// Spares yaml-cpp the files that differ from an earlier one only in values that are single words:
// counts, durations, names, paths. YAML gives no meaning to the characters within such a word, so
// the tree is the earlier file's with the new words in it.
#pragma once

#include <list>

#include "io/document.hpp"

namespace rq {

struct ScalarSource;

class DocumentCache {
 public:
  static constexpr std::size_t kMaxLayouts = 64;
  static constexpr std::size_t kMaxLayoutBytes = 32 << 10;

  explicit DocumentCache(std::size_t max_values) : max_values_(max_values) {}

  /// Equal to Document::parse, errors included. The result lasts until the next call.
  const Document& parse(const Input& input);
  /// How many calls were answered without parsing.
  std::size_t hits() const { return hits_; }

 private:
  /// A word that may be replaced.
  struct Blank {
    std::uint32_t offset;
    std::uint32_t size;
    std::uint32_t cell;
  };
  /// A file that was parsed, and its blanks in the order of the text.
  struct Layout {
    std::string text;
    Document document;
    std::vector<Blank> blanks;
    std::size_t strings_size;
  };

  static std::vector<Blank> find_blanks(std::string_view text, const Document& document,
                                        const std::vector<ScalarSource>& sources);
  /// Whether `text` has this layout. If so, `words_` has what fills its blanks.
  bool fits(const Layout& layout, std::string_view text);

  std::size_t max_values_;
  /// The most recently used is first.
  std::list<Layout> layouts_;
  std::vector<std::string_view> words_;
  Document uncached_;
  std::size_t hits_ = 0;
};

}  // namespace rq
