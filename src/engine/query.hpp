// A request, and a link to what the last engine to see it made of it. Keep it for as long as the
// same request is asked again. For one thread at a time.
#pragma once

#include <utility>

#include "request/request.hpp"

namespace rq {

class Matcher;
struct Shape;

class Query {
 public:
  explicit Query(Request request) : request_(std::move(request)) {}

  const Request& request() const { return request_; }
  /// What the user should know of it, once an engine has seen it.
  const Warnings& warnings() const { return warnings_; }

 private:
  friend class Engine;

  Request request_;
  mutable const Matcher* matcher_ = nullptr;
  mutable std::weak_ptr<Shape> shape_;
  mutable Warnings warnings_;
};

}  // namespace rq
