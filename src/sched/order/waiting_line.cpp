#include "sched/order/waiting_line.hpp"

#include <algorithm>
#include <utility>

namespace rq {
namespace {

/// Stands in for the random numbers that keep a treap balanced.
std::uint64_t scramble(std::uint64_t x) {
  for (int round = 0; round < 3; ++round) x = (x ^ x >> 29) * 0x9e3779b97f4a7c15;
  return x;
}

using Link = std::unique_ptr<JobTreap::Node>;

void update_shortest(JobTreap::Node& node) {
  node.shortest = node.job->estimate;
  if (node.before) node.shortest = std::min(node.shortest, node.before->shortest);
  if (node.after) node.shortest = std::min(node.shortest, node.after->shortest);
}

void treap_split(Link tree, const QueuedJob& at, Link& before, Link& after) {
  if (!tree) return;
  if (GoesBefore()(tree->job, &at)) {
    before = std::move(tree);
    treap_split(std::exchange(before->after, nullptr), at, before->after, after);
    update_shortest(*before);
  } else {
    after = std::move(tree);
    treap_split(std::exchange(after->before, nullptr), at, before, after->before);
    update_shortest(*after);
  }
}

Link treap_join(Link before, Link after) {
  if (!before) return after;
  if (!after) return before;
  if (before->weight > after->weight) {
    before->after = treap_join(std::move(before->after), std::move(after));
    update_shortest(*before);
    return before;
  }
  after->before = treap_join(std::move(before), std::move(after->before));
  update_shortest(*after);
  return after;
}

void treap_insert(Link& tree, Link node) {
  if (!tree || node->weight > tree->weight) {
    treap_split(std::move(tree), *node->job, node->before, node->after);
    tree = std::move(node);
  } else {
    Link& side = GoesBefore()(node->job, tree->job) ? tree->before : tree->after;
    treap_insert(side, std::move(node));
  }
  update_shortest(*tree);
}

void treap_erase(Link& tree, const QueuedJob& job) {
  if (tree->job == &job) {
    tree = treap_join(std::move(tree->before), std::move(tree->after));
    return;
  }
  treap_erase(GoesBefore()(&job, tree->job) ? tree->before : tree->after, job);
  update_shortest(*tree);
}

}  // namespace

void JobTreap::insert(QueuedJob& job) {
  treap_insert(root_, std::make_unique<Node>(Node{&job, scramble(job.turn), job.estimate}));
}

void JobTreap::erase(const QueuedJob& job) { treap_erase(root_, job); }

QueuedJob* JobTreap::first_shorter_than(Time limit) const {
  for (const Node* node = root_.get(); node != nullptr && node->shortest < limit;) {
    if (node->before && node->before->shortest < limit) {
      node = node->before.get();
    } else if (node->job->estimate < limit) {
      return node->job;
    } else {
      node = node->after.get();
    }
  }
  return nullptr;
}

WaitingLine::First WaitingLine::first_of(const JobTreap& treap, Time limit) {
  QueuedJob* const job = treap.first_shorter_than(limit);
  return job == nullptr ? First{}
                        : First{job, job->priority, job->rank, job->turn, treap.shortest()};
}

void WaitingLine::set_grouped(bool is_grouped) {
  if (is_grouped == is_grouped_) return;
  const Order jobs = std::move(order_);
  *this = {};
  is_grouped_ = is_grouped;
  for (QueuedJob* const job : jobs) insert(*job);
}

void WaitingLine::insert(QueuedJob& job) {
  order_.insert(order_.end(), &job);
  if (!is_grouped_) return;
  update_groups();
  newest_ = &job;
}

void WaitingLine::update_groups() const {
  if (newest_ != nullptr) add_to_group(*std::exchange(newest_, nullptr));
}

void WaitingLine::add_to_group(QueuedJob& job) const {
  const auto [found, is_new] = group_of_.try_emplace(job.need, groups_.size());
  if (is_new) groups_.push_back({job.need, job.need->size});
  Group& group = groups_[found->second];
  group.treap.insert(job);
  group.first = first_of(group.treap);
}

void WaitingLine::erase(QueuedJob& job) {
  order_.erase(head() == &job ? order_.begin() : order_.find(&job));
  if (!is_grouped_ || newest_ == &job) {
    newest_ = nullptr;
    return;
  }
  const std::size_t index = group_of_.at(job.need);
  groups_[index].treap.erase(job);
  groups_[index].first = first_of(groups_[index].treap);
  if (!groups_[index].treap.empty()) return;
  std::swap(groups_[index], groups_.back());
  group_of_[groups_[index].need] = index;
  group_of_.erase(job.need);
  groups_.pop_back();
}

bool WaitingLine::rerank(const QueueOrder& order) {
  update_groups();
  for (QueuedJob* const job : order_) job->rank = order.rank(*job);
  if (std::ranges::is_sorted(order_, GoesBefore())) {
    for (Group& group : groups_) group.first.rank = group.first.job->rank;
    return false;
  }
  std::vector<QueuedJob*> jobs(order_.begin(), order_.end());
  std::ranges::sort(jobs, GoesBefore());
  const bool was_grouped = is_grouped_;
  *this = {};
  is_grouped_ = was_grouped;
  for (QueuedJob* const job : jobs) insert(*job);
  return true;
}

const JobTreap* WaitingLine::treap(const Need* need) const {
  update_groups();
  const auto found = group_of_.find(need);
  return found == group_of_.end() ? nullptr : &groups_[found->second].treap;
}

}  // namespace rq
