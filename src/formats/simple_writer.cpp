#include "formats/simple_writer.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

namespace rq {
namespace {

void append_name(std::string& out, const Kind& kind, std::int64_t id) {
  out += kind.stem;
  if (kind.numbered) append_number(out, id);
}

void append_line(std::string& out, const Kind& kind, const Listed& item, std::int64_t id) {
  out.append(6, ' ').append(3 * (item.depth + 1), '-');
  append_name(out, kind, id);
  out += '[';
  append_number(out, item.amount);
  out += item.exclusive ? ":x]\n" : ":s]\n";
}

/// The lines of one kind at one depth for a page of ids, so that a run of them is one copy.
struct Page {
  static constexpr std::int64_t kIds = 32;
  std::string text;
  std::uint32_t starts[kIds + 1] = {};
};

class SimpleWriter : public ResultWriter {
 public:
  void write(const Result& result, std::string& out) override {
    for (const Listed& item : result.listing) {
      const Kind& kind = result.graph.kinds()[item.kind];
      const auto end = item.first_id + static_cast<std::int64_t>(item.vertices.size());
      Book* const book =
          kind.numbered && item.amount == kind.size && item.first_id >= 0 && end <= kMaxPagedId
              ? book_for(item)
              : nullptr;
      if (book == nullptr) {
        for (std::int64_t id = item.first_id; id < end; ++id) append_line(out, kind, item, id);
        continue;
      }
      for (std::int64_t id = item.first_id; id < end;) {
        const std::int64_t first = id - id % Page::kIds;
        const std::int64_t stop = std::min(end, first + Page::kIds);
        const Page& page = page_from(first, *book, kind, item);
        const std::uint32_t from = page.starts[id - first];
        out.append(page.text.data() + from, page.starts[stop - first] - from);
        id = stop;
      }
    }
  }

 private:
  /// Higher ids run across the machine, and their lines would seldom be used twice.
  static constexpr std::int64_t kMaxPagedId = 2048;
  static constexpr KindId kMaxPagedKinds = 256;

  struct Book {
    std::uint32_t depth = 0;
    std::vector<Page> pages;
  };

  /// Null if the kind's lines are not kept, or are kept for another depth.
  Book* book_for(const Listed& item) {
    if (item.kind >= kMaxPagedKinds) return nullptr;
    const std::size_t index = 2 * item.kind + (item.exclusive ? 1 : 0);
    if (books_.size() <= index) books_.resize(index + 1);
    Book& book = books_[index];
    if (book.pages.empty()) book.depth = item.depth;
    return book.depth == item.depth ? &book : nullptr;
  }

  static const Page& page_from(std::int64_t first, Book& book, const Kind& kind,
                               const Listed& item) {
    const std::size_t index = first / Page::kIds;
    if (book.pages.size() <= index) book.pages.resize(index + 1);
    Page& page = book.pages[index];
    if (page.text.empty()) {
      for (std::int64_t i = 0; i < Page::kIds; ++i) {
        append_line(page.text, kind, item, first + i);
        page.starts[i + 1] = page.text.size();
      }
    }
    return page;
  }

  std::vector<Book> books_;
};

class PrettySimpleWriter : public ResultWriter {
 public:
  void write(const Result& result, std::string& out) override {
    for (auto item = result.listing.rbegin(); item != result.listing.rend(); ++item) {
      for (auto i = static_cast<std::int64_t>(item->vertices.size()); i-- > 0;) {
        out.append(6, ' ').append(3 * (item->depth + 1), '-');
        append_name(out, result.graph.kinds()[item->kind], item->first_id + i);
        out += '[';
        append_number(out, item->amount);
        out += item->exclusive ? ":exclusive]\n" : ":shared]\n";
      }
    }
  }
};

}  // namespace

std::unique_ptr<ResultWriter> make_simple_writer() { return std::make_unique<SimpleWriter>(); }

std::unique_ptr<ResultWriter> make_pretty_simple_writer() {
  return std::make_unique<PrettySimpleWriter>();
}

}  // namespace rq
