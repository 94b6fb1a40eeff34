#include "match/cache/frontier.hpp"

namespace rq {

Frontier::Frontier(const EquivalenceClasses& classes, std::span<const SourceFamily> families)
    : tree_(classes.tree()), classes_(classes), queue_of_family_(classes.families().size(), kNone) {
  queues_.reserve(families.size());
  for (const SourceFamily& sources : families) {
    const EquivalenceClasses::Family& family = classes.families()[sources.family];
    queue_of_family_[sources.family] = queues_.size();
    queues_.push_back({sources, family.first});
    source_count_ += family.end - family.first;
    source_types_ |= only(tree_.branch(classes.at(family.first)).type % 64);
  }
  forget();
}

void Frontier::forget() {
  flags_.assign(classes_.size() / 64 + 1, {});
  learnt_.clear();
  std::vector<Source> heads;
  heads.reserve(queues_.size() + 1);
  for (Queue& queue : queues_) {
    queue.next = classes_.families()[queue.sources.family].first;
    heads.push_back(head_of(queue));
  }
  heads_ = Tournament(std::move(heads));
}

Frontier::Source Frontier::head_of(const Queue& queue) const {
  if (queue.next >= classes_.families()[queue.sources.family].end) return {};
  const BranchId b = classes_.at(queue.next);
  return {queue.sources.base + queue.sources.vertices * classes_.ranking().node_merit(b),
          tree_.branch(b).first_word, b};
}

void Frontier::advance(Queue& queue) const {
  const std::uint32_t end = classes_.families()[queue.sources.family].end;
  while (queue.next < end) {
    const Mask waiting = ~flags_[queue.next / 64].visited >> queue.next % 64;
    queue.next += waiting != 0 ? lowest_bit(waiting) : 64 - queue.next % 64;
    if (waiting != 0) return;
  }
}

bool Frontier::is_current(const Source& learnt) const {
  const std::uint32_t position = classes_.membership_of(learnt.branch).position;
  const Flags& flags = flags_[position / 64];
  return has(flags.visited & ~flags.out_of_play, position % 64);
}

bool Frontier::has_learnt_better() const {
  return !learnt_.empty() && heads_[heads_.best()] < learnt_.front();
}

const Frontier::Source& Frontier::best() {
  for (; has_learnt_better(); learnt_.pop_back()) {
    if (is_current(learnt_.front())) return learnt_.front();
    std::pop_heap(learnt_.begin(), learnt_.end());
  }
  return heads_[heads_.best()];
}

void Frontier::take_best(Merit new_bound) {
  const bool is_learnt = has_learnt_better();
  const Source source = is_learnt ? learnt_.front() : heads_[heads_.best()];
  const std::uint32_t position = classes_.membership_of(source.branch).position;
  Flags& flags = flags_[position / 64];
  flags.visited |= only(position % 64);
  flags.out_of_play |= only(position % 64);
  if (is_learnt) {
    std::pop_heap(learnt_.begin(), learnt_.end());
    learnt_.pop_back();
  } else {
    Queue& queue = queues_[heads_.best()];
    advance(queue);
    heads_.lower_best(head_of(queue));
  }

  if (!is_learnt && new_bound == source.bound) {
    borrowed_.push_back(source.branch);
  } else {
    taken_.push_back({new_bound, source.order, source.branch});
  }
}

void Frontier::put_back() {
  const auto into_play = [&](BranchId b) {
    flags_[classes_.membership_of(b).position / 64].out_of_play = 0;
  };
  for (const BranchId b : borrowed_) {
    into_play(b);
    mark_unvisited(classes_.membership_of(b));
  }
  for (const Source& source : taken_) {
    into_play(source.branch);
    if (source.bound == kNoOffer) continue;
    learnt_.push_back(source);
    std::push_heap(learnt_.begin(), learnt_.end());
  }
  borrowed_.clear();
  taken_.clear();
  if (learnt_.size() > 2 * std::size_t{source_count_}) drop_outdated();
}

/// Keeps the highest bound of each source that has been visited.
void Frontier::drop_outdated() {
  std::erase_if(learnt_, [&](const Source& source) { return !is_current(source); });
  std::ranges::sort(learnt_, [](const Source& a, const Source& b) {
    return a.branch != b.branch ? a.branch < b.branch : a.bound > b.bound;
  });
  const auto same_branch = [](const Source& a, const Source& b) { return a.branch == b.branch; };
  learnt_.erase(std::unique(learnt_.begin(), learnt_.end(), same_branch), learnt_.end());
  std::make_heap(learnt_.begin(), learnt_.end());
}

void Frontier::mark_unvisited(EquivalenceClasses::Membership membership) {
  flags_[membership.position / 64].visited &= ~only(membership.position % 64);
  const std::uint32_t index = queue_of_family_[membership.family];
  Queue& queue = queues_[index];
  if (membership.position > queue.next) return;
  queue.next = membership.position;
  heads_.raise(index, head_of(queue));
}

void Frontier::invalidate_subtree(BranchId top) {
  invalidate(top);
  const Branch& branch = tree_.branch(top);
  for (BranchId b = branch.first_branch_below; b < branch.end_of_branches_below; ++b) invalidate(b);
}

void Frontier::invalidate_around(BranchId b) {
  invalidate_subtree(b);
  while (b != Tree::kTop) invalidate(b = tree_.branch(b).parent);
}

void Frontier::reopen(const BranchChange& change, bool whole_nodes) {
  invalidate(Tree::kTop);
  if ((tree_.branch(tree_.word(change.word).parent).types_below & source_types_) == 0) return;
  for (const unsigned bit : Bits{change.branches}) {
    const BranchId b = tree_.branch_at({change.word, bit});
    if (has(change.exclusive, bit) || (whole_nodes && tree_.branch(b).type == kNode)) {
      invalidate_subtree(b);
    } else {
      invalidate(b);
    }
  }
}

std::size_t Frontier::bytes() const {
  return (learnt_.capacity() + taken_.capacity()) * sizeof(Source) + flags_.size() * sizeof(Flags) +
         queues_.size() * (sizeof(Queue) + 2 * sizeof(Source)) +
         (queue_of_family_.size() + borrowed_.capacity()) * sizeof(BranchId);
}

}  // namespace rq
