// What a task is to an outside system whose rules depend on the jobs. The core only hands it on,
// from an entry of a request to the placement that meets it.
#pragma once

#include <memory>
#include <string>

namespace rq {

class Tag {
 public:
  virtual ~Tag() = default;

  /// Tasks with equal keys are alike to every rule.
  virtual std::string key() const = 0;
};

using TagPtr = std::shared_ptr<const Tag>;

}  // namespace rq
