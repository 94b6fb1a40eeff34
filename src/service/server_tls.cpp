#include "service/server_tls.hpp"

#include <fmt/core.h>
#include <openssl/ssl.h>

namespace rq::service {

ServerTls::ServerTls(const Options& options, Log& log) : options_(options), log_(log) { load(); }

ServerTls::Versions ServerTls::versions() const {
  return {FileVersion::of(options_.tls_certificate), FileVersion::of(options_.tls_key),
          FileVersion::of(options_.tls_client_authority)};
}

void ServerTls::load() {
  loaded_ = versions();
  for (std::optional<FileVersion>& version : loaded_) {
    if (version && version->may_change_unnoticed()) version.reset();
  }
  TlsContext next = make_tls_context();
  // Every connection then shows its certificate afresh.
  SSL_CTX_set_options(next.get(), SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(next.get(), 0);
  SSL_CTX_set_session_cache_mode(next.get(), SSL_SESS_CACHE_OFF);
  use_identity(*next, read_credentials(options_.tls_certificate),
               read_credentials(options_.tls_key));
  if (!options_.tls_client_authority.empty()) {
    trust_only(*next, read_credentials(options_.tls_client_authority));
  }
  context_ = std::move(next);
}

SSL_CTX* ServerTls::share_context() {
  try {
    if (versions() != loaded_) load();
  } catch (const Error& error) {
    log_.warn(fmt::format("the earlier certificates stay in use: {}", error.what()));
  }
  SSL_CTX_up_ref(context_.get());
  return context_.get();
}

std::vector<std::string> names_of_peer(const SSL& connection) {
  std::vector<std::string> names;
  const X509* const certificate = SSL_get0_peer_certificate(&connection);
  if (certificate == nullptr) return names;
  const X509_NAME* const subject = X509_get_subject_name(certificate);
  for (const int field : {NID_commonName, NID_organizationName}) {
    for (int i = -1; (i = X509_NAME_get_index_by_NID(subject, field, i)) >= 0;) {
      const ASN1_STRING* const name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i));
      names.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
                         ASN1_STRING_length(name));
    }
  }
  return names;
}

}  // namespace rq::service
