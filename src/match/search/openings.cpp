#include "match/search/openings.hpp"

namespace rq {

Openings::Openings(const Ledger& ledger, PlanVariant& variant, Rejections& rejections,
                   Window starts, Time duration)
    : tree_(ledger.tree()),
      holds_(ledger.holds()),
      demand_(variant.node_demand),
      starts_(starts),
      known_(demand_.kind == NodeDemand::Kind::kNodes ? &variant.cache.openings() : nullptr),
      node_opening_(ledger, demand_, duration),
      useless_(tree_.upper_word_count()) {
  if (known_ != nullptr) known_->prepare(ledger, starts.start, duration);
  const bool is_one_domain = demand_.domain_type == kNone;
  add_nodes_below(Tree::kTop, is_one_domain, rejections);
  if (is_one_domain) domains_.push_back({0, static_cast<std::uint32_t>(nodes_.size())});
}

void Openings::add_nodes_below(BranchId parent, bool is_in_domain, Rejections& rejections) {
  for (const Group& group : tree_.groups(parent)) {
    for (const Part& part : tree_.parts(group)) {
      const Mask open = part.mask & ~holds_.down(part.word) & ~rejections.in(part.word);
      if (group.type == kNode && is_in_domain) add_nodes(part.word, open);
      if (!tree_.nests(group.type, kNode)) continue;
      const bool are_domains = group.type == demand_.domain_type;
      for (const unsigned bit : Bits{open & tree_.word(part.word).branches}) {
        if (are_domains) first_of_domain_ = nodes_.size();
        add_nodes_below(tree_.branch_at({part.word, bit}), is_in_domain || are_domains, rejections);
        if (are_domains) {
          domains_.push_back({first_of_domain_, static_cast<std::uint32_t>(nodes_.size())});
        }
      }
    }
  }
}

[[gnu::always_inline]] inline bool Openings::are_alike(BranchId a, BranchId b) const {
  return tree_.likeness(a) == tree_.likeness(b) &&
         holds_.are_alike_below(tree_.branch(a), tree_.branch(b));
}

void Openings::add_nodes(WordId word, Mask nodes) {
  const std::uint32_t upper = tree_.word(word).upper;
  for (const unsigned bit : Bits{known_ != nullptr ? nodes : 0}) {
    if (known_->of(upper, bit) >= starts_.end) useless_[upper] |= only(bit);
  }
  nodes &= ~useless_[upper];
  Mask held_as_previous = nodes << 1;
  Mask ever_held = 0;
  for (const auto& step : holds_.held_over_time(word).from(starts_.start)) {
    held_as_previous &= ~(step.value ^ step.value << 1);
    ever_held |= step.value;
  }
  for (const unsigned bit : Bits{nodes}) {
    const BranchId b = tree_.branch_at({word, bit});
    if (!has(held_as_previous, bit) || !are_alike(b, b - 1)) {
      members_.push_back(
          {class_of(b, !has(ever_held, bit), known_ != nullptr ? known_->of(upper, bit) : 0), upper,
           0});
    }
    members_.back().bits |= only(bit);
    ++nodes_[members_.back().nodes].count;
  }
}

std::uint32_t Openings::class_of(BranchId node, bool is_never_held, Time opening) {
  constexpr int kHashBits = 12;
  // Nodes with pools mostly differ in size from their neighbours.
  if (is_never_held && holds_.has_had_shares()) {
    by_hash_.resize(std::size_t{1} << kHashBits, kNone);
    const std::uint64_t hash =
        (holds_.hash_below(tree_.branch(node)) ^ tree_.likeness(node)) * 0x9e3779b97f4a7c15;
    std::uint32_t& known = by_hash_[hash >> (64 - kHashBits)];
    if (known != kNone && known >= first_of_domain_ && are_alike(nodes_[known].first, node)) {
      return known;
    }
    known = nodes_.size();
  }
  nodes_.push_back({{0, 1, opening, opening - 1}, node, 0});
  return nodes_.size() - 1;
}

Time Openings::first_from(Time t) {
  if (std::ssize(domains_) < demand_.domains) return kHorizon;
  while (t < starts_.end) {
    Amount missing = demand_.domains;
    busy_domains_.clear();
    for (Domain& domain : domains_) {
      if (domain.opening <= t) domain.opening = opening_of(domain, t);
      if (domain.opening > t) {
        busy_domains_.push_back({domain.opening, 1});
      } else if (--missing == 0) {
        return t;
      }
    }
    t = time_to_free(busy_domains_, missing);
  }
  return t;
}

void Openings::look_at(Nodes& nodes, Time t) {
  nodes.room = node_opening_.room_from(nodes.first, t);
  const Place place = tree_.branch(nodes.first).place;
  if (known_ != nullptr) known_->note(tree_.word(place.word).upper, place.bit, t, nodes.room.rises);
}

/// `t` if the domain may have room then, and otherwise when enough of its nodes could have more.
/// Nodes that had some room are taken to have it still, unless that makes the sum enough.
Time Openings::opening_of(const Domain& domain, Time t) {
  const std::span<Nodes> all(nodes_.begin() + domain.first_nodes,
                             nodes_.begin() + domain.end_nodes);
  for (bool is_careful = demand_.kind == NodeDemand::Kind::kNodes;; is_careful = true) {
    Amount missing = demand_.units;
    Amount to_come = 0;
    bool is_sure = true;
    busy_nodes_.clear();
    for (auto nodes = all.begin(); nodes != all.end() && missing > 0; ++nodes) {
      const NodeOpening::Room& room = nodes->room;
      if (room.holds_until < t && (is_careful || room.rises <= t)) look_at(*nodes, t);
      is_sure &= room.holds_until >= t;
      missing -= saturating_multiply(room.units_at(t), nodes->count);
      if (room.rises <= t || room.rises >= starts_.end) continue;
      const Amount more = saturating_multiply(room.most - room.units, nodes->count);
      busy_nodes_.push_back({room.rises, more});
      to_come = saturating_add(to_come, more);
    }
    if (missing <= 0 && is_sure) return t;
    if (to_come < missing) return starts_.end;
    if (missing > 0) return time_to_free(busy_nodes_, missing);
  }
}

std::span<const Mask> Openings::useless_at(Time t) {
  if (!demand_.is_alone) return {};
  useless_now_ = useless_;
  auto domain = domains_.begin();
  for (const Members& members : members_) {
    while (members.nodes >= domain->end_nodes) ++domain;
    const NodeOpening::Room& room = nodes_[members.nodes].room;
    if (domain->opening > t || (room.holds_until >= t && room.units_at(t) == 0)) {
      useless_now_[members.upper] |= members.bits;
    }
  }
  return useless_now_;
}

}  // namespace rq
