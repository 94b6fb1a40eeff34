// Sets up OpenSSL from PEM text. Errors name the input, and never show any of it.
#pragma once

#include <memory>

#include "io/input.hpp"

struct ssl_ctx_st;

namespace rq::service {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// For TLS 1.2 or later.
TlsContext make_tls_context();

/// For certificates, keys, tokens and kubeconfigs.
Input read_credentials(const std::string& path);

/// `chain` is our certificate, and then any that lead from it to its authority.
void use_identity(ssl_ctx_st& context, const Input& chain, const Input& key);

/// The peer must show a certificate that one of these signed.
void trust_only(ssl_ctx_st& context, const Input& authorities);

}  // namespace rq::service
