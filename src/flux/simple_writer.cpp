// Writes the formats `simple` and `pretty_simple` by copying lines that were made before.
#include "flux/simple_lines.hpp"
#include "flux/writers.hpp"
#include "ledger/placement_walk.hpp"

namespace rq {
namespace {

/// Text that is written through a pointer, in a buffer that is never filled with anything else.
class TextBuffer {
 public:
  std::string_view text() const { return {buffer_.get(), size()}; }
  std::size_t size() const { return end_ - buffer_.get(); }
  void clear() { end_ = buffer_.get(); }

  /// Where up to so many bytes may be written, to be followed by `extend_to`.
  char* room_for(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(limit_ - end_)) grow(2 * (size() + bytes));
    return end_;
  }
  void extend_to(char* end) { end_ = end; }

  void repeat(std::size_t from, std::size_t bytes) {
    char* const to = room_for(bytes);
    std::memcpy(to, buffer_.get() + from, bytes);
    end_ = to + bytes;
  }

 private:
  void grow(std::size_t capacity) {
    const std::string_view written = text();
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    end_ = larger.get() + written.copy(larger.get(), written.size());
    limit_ = larger.get() + capacity;
    buffer_ = std::move(larger);
  }

  static constexpr std::size_t kFirstCapacity = 65536;

  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kFirstCapacity);
  char* end_ = buffer_.get();
  char* limit_ = end_ + kFirstCapacity;
};

class SimpleWriter : public ResultWriter {
 public:
  void write(const Result& result, std::string& out) override {
    buffer_.clear();
    for (const Listed& item : result.listing) {
      Lines& lines =
          cache_.lines_for(result.graph, item.kind, item.depth, item.amount, item.exclusive);
      char* const to = buffer_.room_for(lines.room_for(item.vertices.size()));
      buffer_.extend_to(lines.write(item.first_id, std::ssize(item.vertices), to));
    }
    out += buffer_.text();
  }

  std::optional<std::string_view> text_of(const Tree& tree, const Placement& placement) override {
    buffer_.clear();
    PlacementWalk walk(tree, placement);
    write_below(tree, walk, Tree::kTop);
    return buffer_.text();
  }

 private:
  /// What was written for the inside of a branch.
  struct Written {
    BranchId branch = kNone;
    std::span<const Cut> cuts = {};
    std::size_t start = 0;
    std::size_t size = 0;
  };

  void write_below(const Tree& tree, PlacementWalk& walk, BranchId parent) {
    // A job's nodes mostly read the same inside.
    Written last;
    const auto descend = [&](BranchId b) {
      if (last.branch != kNone && walk.skip_if_same(b, last.branch, last.cuts)) {
        return buffer_.repeat(last.start, last.size);
      }
      const Cut* const first_cut = walk.position();
      const std::size_t start = buffer_.size();
      write_below(tree, walk, b);
      last = {b, {first_cut, walk.position()}, start, buffer_.size() - start};
    };
    walk.walk_below(tree.branch(parent), descend, [&](const Stop& stop) {
      Lines& lines =
          cache_.lines_for(tree.graph(), stop.run.kind, stop.depth, stop.amount, stop.exclusive);
      char* const to = buffer_.room_for(lines.room_for(stop.count));
      const std::int64_t id = stop.run.id(stop.place.bit);
      buffer_.extend_to(stop.count == 1 ? lines.write(id, to) : lines.write(id, stop.count, to));
    });
  }

  LineCache cache_{"x", "s"};
  TextBuffer buffer_;
};

/// The same lines in reverse, with the holds spelled out.
class PrettySimpleWriter : public ResultWriter {
 public:
  void write(const Result& result, std::string& out) override {
    buffer_.clear();
    for (auto item = result.listing.rbegin(); item != result.listing.rend(); ++item) {
      const Lines& lines =
          cache_.lines_for(result.graph, item->kind, item->depth, item->amount, item->exclusive);
      char* to = buffer_.room_for(lines.room_for(item->vertices.size()));
      for (std::int64_t i = std::ssize(item->vertices); i-- > 0;) {
        to = lines.write(item->first_id + i, to);
      }
      buffer_.extend_to(to);
    }
    out += buffer_.text();
  }

 private:
  LineCache cache_{"exclusive", "shared"};
  TextBuffer buffer_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_simple_writer() { return std::make_unique<SimpleWriter>(); }

std::unique_ptr<ResultWriter> make_pretty_simple_writer() {
  return std::make_unique<PrettySimpleWriter>();
}

}  // namespace rq
