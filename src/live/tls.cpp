#include "live/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>

#include "live/options.hpp"

namespace rq::service {
namespace {

constexpr std::size_t kMaxCredentialBytes = std::size_t{16} << 20;

template <class T, auto kFree>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;
using Certificate = Owned<X509, X509_free>;

Owned<BIO, BIO_free> pem_reader(const Input& input) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(input.text.data(), input.text.size()));
}

/// OpenSSL would otherwise ask at the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

void expect_of(const Input& input, bool holds, std::string_view otherwise) {
  ERR_clear_error();
  if (!holds) throw Error(input.name, 0, otherwise);
}

std::vector<Certificate> certificates_in(const Input& input) {
  const auto reader = pem_reader(input);
  std::vector<Certificate> certificates;
  while (X509* const next = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(next);
  }
  expect_of(input, !certificates.empty(), "it holds no certificate in PEM format");
  return certificates;
}

/// The HTTP library names the host that it connects to, but a proxy goes by `tls-server-name`.
void ask_for_verified_name(const SSL* connection, int event, int /*detail*/) {
  if (event != SSL_CB_HANDSHAKE_START) return;
  SSL* const own = const_cast<SSL*>(connection);
  const char* const name = X509_VERIFY_PARAM_get0_host(SSL_get0_param(own), 0);
  if (name != nullptr) SSL_set_tlsext_host_name(own, name);
}

int verify_and_note_fault(X509_STORE_CTX* chain, void* fault) {
  if (X509_verify_cert(chain) == 1) return 1;
  *static_cast<std::string*>(fault) =
      X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain));
  return 0;
}

}  // namespace

TlsContext make_tls_context() {
  TlsContext context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context) throw Error("OpenSSL could not be set up");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  return context;
}

Input read_credentials(const std::string& path) { return read_input(path, kMaxCredentialBytes); }

void use_identity(SSL_CTX& context, const Input& chain, const Input& key) {
  const std::vector<Certificate> certificates = certificates_in(chain);
  expect_of(chain, SSL_CTX_use_certificate(&context, certificates.front().get()) == 1,
            "the certificate is too weak to use");
  for (std::size_t i = 1; i < certificates.size(); ++i) {
    expect_of(chain, SSL_CTX_add1_chain_cert(&context, certificates[i].get()) == 1,
              "a certificate of the chain is too weak to use");
  }
  const Owned<EVP_PKEY, EVP_PKEY_free> secret(
      PEM_read_bio_PrivateKey(pem_reader(key).get(), nullptr, no_passphrase, nullptr));
  expect_of(key, secret != nullptr, "it holds no private key in PEM format without a passphrase");
  expect_of(key,
            SSL_CTX_use_PrivateKey(&context, secret.get()) == 1 &&
                SSL_CTX_check_private_key(&context) == 1,
            "the key does not belong to the certificate");
}

void trust_only(SSL_CTX& context, const Input& authorities) {
  for (const Certificate& authority : certificates_in(authorities)) {
    expect_of(authorities,
              X509_STORE_add_cert(SSL_CTX_get_cert_store(&context), authority.get()) == 1,
              "a certificate cannot be used as an authority");
  }
  // Like Kubernetes, we trust what we are given even if it is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(&context), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(&context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

void verify_server(SSL_CTX& context, const Input* authorities, const std::string& host,
                   std::string& fault) {
  if (authorities != nullptr) {
    trust_only(context, *authorities);
  } else {
    SSL_CTX_set_default_verify_paths(&context);
    SSL_CTX_set_verify(&context, SSL_VERIFY_PEER, nullptr);
  }
  X509_VERIFY_PARAM* const rules = SSL_CTX_get0_param(&context);
  const int accepted = is_ip_address(host)
                           ? X509_VERIFY_PARAM_set1_ip_asc(rules, host.c_str())
                           : X509_VERIFY_PARAM_set1_host(rules, host.data(), host.size());
  if (accepted != 1) throw Error("the API server's name cannot be checked against a certificate");
  SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION);
  SSL_CTX_set_info_callback(&context, ask_for_verified_name);
  SSL_CTX_set_cert_verify_callback(&context, verify_and_note_fault, &fault);
}

}  // namespace rq::service
