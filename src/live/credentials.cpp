#include "live/credentials.hpp"

#include <fmt/core.h>

#include <utility>

#include "io/file_version.hpp"

namespace rq::service {
namespace {

void check_certificates(const ApiAccess& access) {
  const TlsContext trial = make_tls_context();
  if (access.authorities) trust_only(*trial, *access.authorities);
  if (access.certificate) use_identity(*trial, *access.certificate, *access.key);
}

/// A pipe could be read only once.
bool can_read_again(const std::string& path) { return FileVersion::of(path).has_value(); }

/// True if it has changed.
bool read_again(const std::string& path, std::optional<Input>& pem) {
  if (!can_read_again(path)) return false;
  std::string text = read_credentials(path).text;
  return std::exchange(pem->text, text) != text;
}

}  // namespace

Credentials::Credentials(ApiAccess access, Log* log)
    : log_(log), access_(std::make_shared<const ApiAccess>(std::move(access))) {
  check_certificates(*access_);
}

std::shared_ptr<const ApiAccess> Credentials::current() {
  const std::lock_guard lock(mutex_);
  if (log_ == nullptr || Clock::now() - read_at_ < std::chrono::seconds(1)) return access_;
  read_at_ = Clock::now();
  try {
    renew();
  } catch (const Error& error) {
    log_->warn(fmt::format("the earlier credentials stay in use: {}", error.what()));
  }
  return access_;
}

void Credentials::renew() {
  ApiAccess next = *access_;
  if (can_read_again(next.token_file)) {
    next.token = token_in(read_credentials(next.token_file));
    access_ = std::make_shared<const ApiAccess>(next);
  }
  bool has_changed = read_again(next.authorities_file, next.authorities);
  has_changed |= read_again(next.certificate_file, next.certificate);
  has_changed |= read_again(next.key_file, next.key);
  if (!has_changed) return;
  check_certificates(next);
  access_ = std::make_shared<const ApiAccess>(std::move(next));
}

}  // namespace rq::service
