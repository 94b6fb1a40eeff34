// Extends the last record or starts a new one, and keeps the bit set that indexes them.
#include "graph/vertex_table.hpp"

#include <utility>

namespace rq {

void VertexTable::append(KindId kind, std::int64_t first_id, std::int32_t rank, std::uint32_t count,
                         bool stands_alone) {
  if (count == 0) return;
  const auto add_blocks_for = [&](VertexId vertices) {
    while (blocks_.size() * 64 < vertices) {
      blocks_.push_back({0, static_cast<std::uint32_t>(records_.size())});
    }
  };
  const Record* const last = stands_alone || records_.empty() ? nullptr : &records_.back();
  if (last == nullptr || last->kind != kind || last->rank != rank ||
      !is_next_id(last->first_id + (size_ - 1 - last->first), first_id)) {
    add_blocks_for(size_ + 1);
    blocks_.back().firsts |= only(size_ % 64);
    records_.push_back({first_id, size_, kind, rank});
  }
  size_ += count;
  add_blocks_for(size_);
}

void VertexTable::set_kind(VertexId v, KindId kind) {
  if (Record& record = records_[index_of(v)]; record.first == v && alike_from(v) == 1) {
    record.kind = kind;
    return;
  }
  const VertexTable old = std::exchange(*this, {});
  for (VertexId u = 0; u < old.size(); ++u) {
    append(u == v ? kind : old.kind(u), old.id(u), old.rank(u), 1, false);
  }
}

}  // namespace rq
