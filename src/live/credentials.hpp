// Our token and certificates, which Kubernetes replaces while we run.
#pragma once

#include "live/kubeconfig.hpp"
#include "live/log.hpp"

namespace rq::service {

/// What all of a service's clients share. Any thread may call.
class Credentials {
 public:
  /// Throws if the certificates or the key are bad. Without a log, no file is read again.
  explicit Credentials(ApiAccess access, Log* log = nullptr);

  /// Reads the files again about once a second. If they have gone bad, the last good ones stay.
  std::shared_ptr<const ApiAccess> current();

 private:
  void renew();

  Log* log_;
  std::mutex mutex_;
  std::shared_ptr<const ApiAccess> access_;
  Clock::time_point read_at_ = Clock::now();
};

}  // namespace rq::service
