// Joins two filters into one.
#include "request/filter.hpp"

#include <fmt/core.h>

namespace rq {
namespace {

class Both final : public NodeFilter {
 public:
  Both(FilterPtr a, FilterPtr b)
      : NodeFilter(fmt::format("both:{}:{}{}", a->key().size(), a->key(), b->key())),
        a_(std::move(a)),
        b_(std::move(b)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return a_->admits(graph, node) && b_->admits(graph, node);
  }
  std::string reason(const Graph& graph, VertexId node) const override {
    return (a_->admits(graph, node) ? b_ : a_)->reason(graph, node);
  }
  bool depends_on(std::string_view property) const override {
    return a_->depends_on(property) || b_->depends_on(property);
  }

 private:
  FilterPtr a_;
  FilterPtr b_;
};

}  // namespace

FilterPtr both(FilterPtr first, FilterPtr second) {
  if (!first || !second) return first ? first : second;
  return std::make_shared<Both>(std::move(first), std::move(second));
}

}  // namespace rq
