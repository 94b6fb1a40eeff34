#pragma once

#include <string>

#include "kube/queue_objects.hpp"

namespace rq::kube {

/// All that a manifest is read in the light of, apart from the machine.
struct Catalog {
  Classes classes;
  QueueObjects queues;
  /// The level that every workload must fit within one of, or "". A type or a label.
  std::string gang_level;

  /// False if it is neither a class nor a queue.
  bool add(const Object& object, const std::string& file, Warnings& warnings);
  /// Adds a file's classes and queues, all or none.
  void add_file(const Input& input, Warnings& warnings);
};

}  // namespace rq::kube
