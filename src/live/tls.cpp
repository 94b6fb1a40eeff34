#include "live/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>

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

}  // namespace rq::service
