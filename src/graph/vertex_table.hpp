// The kind, id and rank of every vertex, run-length encoded: neighbours that differ only in their
// consecutive ids, as a node's cores do, share one record.
#pragma once

#include <vector>

#include "graph/bits.hpp"

namespace rq {

/// A vertex's index in its graph: its place in order of creation.
using VertexId = std::uint32_t;
using KindId = std::uint32_t;

/// Whether `next` is `id + 1`, without overflow.
constexpr bool is_next_id(std::int64_t id, std::int64_t next) {
  return next > id && next - 1 == id;
}

class VertexTable {
 public:
  VertexId size() const { return size_; }

  /// Adds `count` vertices, with ids from `first_id` up. If `stands_alone`, they join no record.
  void append(KindId kind, std::int64_t first_id, std::int32_t rank, std::uint32_t count,
              bool stands_alone);

  KindId kind(VertexId v) const { return records_[index_of(v)].kind; }
  std::int32_t rank(VertexId v) const { return records_[index_of(v)].rank; }
  std::int64_t id(VertexId v) const {
    const Record& record = records_[index_of(v)];
    return record.first_id + (v - record.first);
  }
  /// How many vertices from `v` on share its record.
  std::uint32_t alike_from(VertexId v) const {
    const std::size_t next = index_of(v) + 1;
    return (next < records_.size() ? records_[next].first : size_) - v;
  }

  /// Takes time in proportion to the table, unless the vertex has a record to itself.
  void set_kind(VertexId v, KindId kind);

 private:
  struct Record {
    std::int64_t first_id;
    VertexId first;
    KindId kind;
    std::int32_t rank;
  };
  /// 64 consecutive vertices.
  struct Block {
    /// Those that are the first of a record.
    Mask firsts;
    std::uint32_t records_before;
  };

  std::size_t index_of(VertexId v) const {
    const Block& block = blocks_[v / 64];
    return block.records_before + count_bits(block.firsts << (63 - v % 64)) - 1;
  }

  std::vector<Record> records_;
  std::vector<Block> blocks_;
  VertexId size_ = 0;
};

}  // namespace rq
