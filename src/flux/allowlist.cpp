// Copies the allowed vertices, and links each to its nearest ancestors that are kept.
#include "flux/loading.hpp"

#include "base/sorting.hpp"

namespace rq {
namespace {

class PartCopier {
 public:
  PartCopier(const Graph& whole, const LoadOptions& options, const std::string& file)
      : whole_(whole), options_(options), file_(file), new_ids_(whole.size(), kNoVertex) {}

  AllowedPart copy() && {
    copy_vertices();
    for (SubsystemId s = 0; s < whole_.subsystem_count(); ++s) copy_subsystem(s);
    return {std::move(part_), std::move(new_ids_)};
  }

 private:
  void copy_vertices() {
    std::unordered_set<VertexId> roots;
    for (SubsystemId s = 0; s < whole_.subsystem_count(); ++s) roots.insert(whole_.root(s));
    std::vector<bool> allowed;
    for (const Kind& kind : whole_.kinds()) {
      allowed.push_back(options_.allows(whole_.type_name(kind.type)));
    }
    std::vector<std::optional<KindId>> new_kinds(allowed.size());
    for (VertexId v = 0; v < whole_.size(); ++v) {
      if (!allowed[whole_.kind_id(v)] && !roots.contains(v)) continue;
      std::optional<KindId>& new_kind = new_kinds[whole_.kind_id(v)];
      if (!new_kind) {
        Kind kind = whole_.kind(v);
        kind.type = part_.add_type(whole_.type_name(kind.type));
        new_kind = part_.add_kind(kind);
      }
      new_ids_[v] = part_.add_vertex(*new_kind, whole_.id(v), whole_.rank(v));
    }
  }

  void copy_subsystem(SubsystemId s) {
    part_.add_subsystem(whole_.subsystem_name(s));
    if (whole_.root(s) != kNoVertex) part_.set_root(s, new_ids_[whole_.root(s)]);

    later_parents_.clear();
    stand_ins_.clear();
    whole_.for_each_edge(s, [&](VertexId parent, VertexId child) {
      if (whole_.parent(s, child) != parent) later_parents_[child].push_back(parent);
    });
    // Two ways up from a vertex may now end at the same place.
    std::unordered_set<std::uint64_t> made;
    whole_.for_each_edge(s, [&](VertexId parent, VertexId child) {
      if (new_ids_[child] == kNoVertex) return;
      const bool may_repeat = later_parents_.contains(child);
      for (const VertexId new_parent : stand_ins(s, parent)) {
        count_edges(1);
        if (may_repeat && !made.insert(std::uint64_t{new_parent} << 32 | child).second) continue;
        part_.add_edges(s, new_parent, new_ids_[child]);
      }
    });
  }

  /// The vertex's copy or, if it is dropped, those of its nearest ancestors that are not.
  std::span<const VertexId> stand_ins(SubsystemId s, VertexId v) {
    if (v == kNoVertex) return {};
    if (new_ids_[v] != kNoVertex) return {&new_ids_[v], 1};
    const auto later = later_parents_.find(v);
    if (later == later_parents_.end()) return stand_ins(s, whole_.parent(s, v));
    if (const auto known = stand_ins_.find(v); known != stand_ins_.end()) return known->second;

    std::vector<VertexId> all;
    const auto add = [&](VertexId parent) {
      const std::span<const VertexId> more = stand_ins(s, parent);
      count_edges(more.size());
      all.insert(all.end(), more.begin(), more.end());
    };
    add(whole_.parent(s, v));
    std::ranges::for_each(later->second, add);
    sort_without_repeats(all);
    return stand_ins_[v] = std::move(all);
  }

  void count_edges(std::size_t more) {
    edges_ += more;
    if (edges_ <= options_.max_vertices) return;
    throw Error(file_, 0,
                "the allowlist brings the machine to more than " +
                    std::to_string(options_.max_vertices) +
                    " edges (raise the limit with --max-vertices)");
  }

  const Graph& whole_;
  const LoadOptions& options_;
  const std::string& file_;
  Graph part_;
  std::vector<VertexId> new_ids_;
  std::size_t edges_ = 0;
  /// Both are for the vertices that have several parents in the subsystem being copied.
  std::unordered_map<VertexId, std::vector<VertexId>> later_parents_;
  std::unordered_map<VertexId, std::vector<VertexId>> stand_ins_;
};

}  // namespace

AllowedPart allowed_part(const Graph& whole, const LoadOptions& options, const std::string& file) {
  return PartCopier(whole, options, file).copy();
}

}  // namespace rq
