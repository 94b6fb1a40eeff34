// One copy of each value for all that have it (interning), kept for as long as any does.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace rq::service {

/// It must outlive the values.
template <class T>
class SharedValues {
 public:
  /// `make` is called only if no value has the key.
  template <class Make>
  std::shared_ptr<const T> share(std::string key, Make make) {
    const auto [entry, is_new] = values_.try_emplace(std::move(key));
    if (!is_new) return entry->second.lock();
    std::shared_ptr<const T> shared(new T(make()), [this, own = entry](const T* unused) {
      values_.erase(own);
      delete unused;
    });
    entry->second = shared;
    return shared;
  }

 private:
  std::map<std::string, std::weak_ptr<const T>> values_;
};

}  // namespace rq::service
