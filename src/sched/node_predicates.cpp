#include "sched/node_predicates.hpp"

#include <fmt/core.h>

namespace rq {
namespace {

class Both final : public NodeFilter {
 public:
  Both(std::shared_ptr<const NodeFilter> a, std::shared_ptr<const NodeFilter> b)
      : a_(std::move(a)),
        b_(std::move(b)),
        key_(fmt::format("both:{}:{}{}", a_->key().size(), a_->key(), b_->key())) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return a_->admits(graph, node) && b_->admits(graph, node);
  }
  const std::string& key() const override { return key_; }

 private:
  std::shared_ptr<const NodeFilter> a_;
  std::shared_ptr<const NodeFilter> b_;
  std::string key_;
};

/// It goes by the path, which stays true when the graph grows or shrinks.
class InLineWith final : public NodeFilter {
 public:
  InLineWith(SubsystemId subsystem, const std::string& path)
      : subsystem_(subsystem), path_(path + '/'), key_("in-line-with:" + path) {}

  bool admits(const Graph& graph, VertexId node) const override {
    const std::string path = graph.path(subsystem_, node) + '/';
    return path.starts_with(path_) || path_.starts_with(path);
  }
  const std::string& key() const override { return key_; }

 private:
  SubsystemId subsystem_;
  std::string path_;
  std::string key_;
};

}  // namespace

std::shared_ptr<const NodeFilter> both(std::shared_ptr<const NodeFilter> a,
                                       std::shared_ptr<const NodeFilter> b) {
  if (!a || !b) return a ? a : b;
  return std::make_shared<Both>(std::move(a), std::move(b));
}

std::shared_ptr<const NodeFilter> in_line_with(const Graph& graph, SubsystemId subsystem,
                                               VertexId vertex) {
  return std::make_shared<InLineWith>(subsystem, graph.path(subsystem, vertex));
}

}  // namespace rq
