#include "live/kubeconfig.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/numbers.hpp"
#include "base/split.hpp"
#include "io/document.hpp"
#include "io/json_writer.hpp"

namespace rq::service {
namespace {

constexpr int kHttpsPort = 443;

bool is_visible(unsigned char c) { return c > ' ' && c < 0x7F; }

/// A parser's message shows the faulty line, of which only the number is safe to keep.
Document parse_discreetly(const Input& input) {
  try {
    return Document::parse(input);
  } catch (const Error& error) {
    const std::string after_name = std::string(error.what()).substr(input.name.size() + 1);
    throw Error(input.name, std::atoi(after_name.c_str()), "this is neither YAML nor JSON");
  }
}

/// A map in a kubeconfig. Unlike a Field, it quotes no value when it finds fault with one.
class Section {
 public:
  explicit Section(Value map) : map_(map) {
    if (!map.is_map()) map.fail("expected a map, as in a kubeconfig");
  }

  /// Nothing if it is absent, null or "".
  std::optional<Value> find(std::string_view key) const {
    const std::optional<Value> value = map_.find(key);
    const bool is_blank =
        !value || value->is_null() || (value->is_scalar() && value->text().empty());
    return is_blank ? std::nullopt : value;
  }

  Value at(std::string_view key) const {
    const std::optional<Value> value = find(key);
    if (!value) fail(fmt::format("'{}' is missing", key));
    return *value;
  }

  std::string text(std::string_view key) const {
    const std::optional<Value> value = find(key);
    if (value && !value->is_scalar()) value->fail(fmt::format("'{}' must be a string", key));
    return value ? std::string(value->text()) : "";
  }

  /// The `kind` of that name: a context, a cluster or a user.
  std::optional<Section> find_named(const std::string& kind, const std::string& name) const {
    for (const Value item : items(at(kind + 's'), kind + 's')) {
      if (Section(item).text("name") == name) return Section(Section(item).at(kind));
    }
    return std::nullopt;
  }

  Section named(const std::string& kind, const Section& referrer, std::string_view key) const {
    const Value name = referrer.at(key);
    const std::optional<Section> found = find_named(kind, referrer.text(key));
    if (!found) name.fail(fmt::format("the file has no {} of this name", kind));
    return *found;
  }

  static Value::Range<Value> items(Value list, std::string_view key) {
    if (!list.is_list()) list.fail(fmt::format("'{}' must be a list", key));
    return list.items();
  }

  void refuse(std::initializer_list<std::string_view> keys, std::string_view remedy) const {
    for (const std::string_view key : keys) {
      const std::optional<Value> value = find(key);
      if (!value || (value->is_scalar() && value->text() == "false")) continue;
      value->fail(fmt::format("'{}' is not supported; {}", key, remedy));
    }
  }

  [[noreturn]] void fail(std::string_view cause) const { map_.fail(cause); }

 private:
  Value map_;
};

class KubeconfigReader {
 public:
  KubeconfigReader(const Input& input, const FileReader& read)
      : folder_(std::filesystem::path(input.name).parent_path()), read_(read) {}

  ApiAccess read_cluster(const Section& cluster) const {
    cluster.refuse({"insecure-skip-tls-verify"}, "give the server's certificate-authority");
    cluster.refuse({"proxy-url"}, "the API server must be reached directly");
    const Value server = cluster.at("server");
    constexpr std::string_view kScheme = "https://";
    const std::string url = cluster.text("server");
    if (!url.starts_with(kScheme) || !std::ranges::all_of(url, is_visible)) {
      server.fail("'server' must be a URL that starts with https://");
    }
    const std::size_t path = std::min(url.find('/', kScheme.size()), url.size());
    ApiAccess access;
    try {
      access.server = parse_endpoint(url.substr(kScheme.size(), path - kScheme.size()), kHttpsPort);
    } catch (const Error& error) {
      server.fail(error.what());
    }
    access.path_prefix = url.substr(path, url.find_last_not_of('/') + 1 - path);
    access.server_name = cluster.text("tls-server-name");
    if (access.server_name.empty()) access.server_name = access.server.host;
    access.authorities = pem(cluster, "certificate-authority", access.authorities_file);
    return access;
  }

  void read_user(const Section& user, ApiAccess& access) const {
    user.refuse({"auth-provider", "username", "password", "as", "as-uid", "as-groups"},
                "give a token, a client certificate or an exec plugin");
    access.certificate = pem(user, "client-certificate", access.certificate_file);
    access.key = pem(user, "client-key", access.key_file);
    if (access.certificate.has_value() != access.key.has_value()) {
      user.fail("a client certificate and its key go together");
    }
    if (user.find("tokenFile")) {
      access.token_file = folder_ / user.text("tokenFile");
      access.token = token_in(file(user, "tokenFile"));
    } else if (const std::optional<Value> token = user.find("token")) {
      access.token = token_in({token->located("token"), user.text("token")});
    }
  }

  ExecPlugin read_plugin(const Section& user, const Section& cluster,
                         const ApiAccess& access) const {
    const Section exec(user.at("exec"));
    std::string program = exec.text("command");
    if (program.find('/') != std::string::npos) {
      program = std::filesystem::absolute(folder_ / program);
    }
    ExecPlugin plugin{exec.at("command").located(""),
                      {program},
                      {},
                      exec.text("apiVersion"),
                      exec.text("installHint"),
                      exec.text("interactiveMode") != "Never"};
    exec.at("apiVersion");
    if (const std::optional<Value> words = exec.find("args")) {
      for (const Value word : Section::items(*words, "args")) {
        if (!word.is_scalar()) word.fail("each of 'args' must be a string");
        plugin.command.emplace_back(word.text());
      }
    }
    if (const std::optional<Value> variables = exec.find("env")) {
      for (const Value item : Section::items(*variables, "env")) {
        plugin.environment.push_back(Section(item).text("name") + '=' +
                                     Section(item).text("value"));
      }
    }
    if (exec.text("provideClusterInfo") != "true") return plugin;
    JsonWriter json(plugin.cluster);
    json.begin_object().member("server", cluster.text("server"));
    if (cluster.find("tls-server-name")) json.member("tls-server-name", access.server_name);
    if (access.authorities) {
      json.member("certificate-authority-data", in_base64(access.authorities->text));
    }
    json.end_object();
    return plugin;
  }

 private:
  static std::string in_base64(const std::string& bytes) {
    std::vector<unsigned char> coded(bytes.size() / 3 * 4 + 5);
    EVP_EncodeBlock(coded.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size());
    return reinterpret_cast<const char*>(coded.data());
  }

  /// It is named by its key, since a secret is sometimes written in place of a file's name.
  Input file(const Section& section, const std::string& key) const {
    const std::string path = folder_ / section.text(key);
    try {
      return {section.at(key).located(key), read_(path).text};
    } catch (const Error&) {
      section.at(key).fail(fmt::format("the file that '{}' names cannot be read", key));
    }
  }

  /// From KEY-data, which is in base64, or else from the file that KEY names, whose `path` it
  /// gives.
  std::optional<Input> pem(const Section& section, const std::string& key,
                           std::string& path) const {
    const std::optional<Value> data = section.find(key + "-data");
    if (!data) {
      if (!section.find(key)) return std::nullopt;
      path = folder_ / section.text(key);
      return file(section, key);
    }
    std::string coded = section.text(key + "-data");
    std::erase_if(coded, std::not_fn(is_visible));
    std::vector<unsigned char> bytes(coded.size() + 1);
    const int size = EVP_DecodeBlock(
        bytes.data(), reinterpret_cast<const unsigned char*>(coded.data()), coded.size());
    if (size < 0) data->fail(fmt::format("'{}-data' is not in base64", key));
    // Padding is decoded as zeros.
    return Input{data->located(key + "-data"), reinterpret_cast<const char*>(bytes.data())};
  }

  std::filesystem::path folder_;
  const FileReader& read_;
};

}  // namespace

ApiAccess parse_kubeconfig(const Input& input, const FileReader& read, const std::string& chosen) {
  const Document document = parse_discreetly(input);
  if (document.roots().items().empty()) throw Error(input.name, 0, "the file is empty");
  const Section root(document.roots().items()[0]);
  const std::optional<Section> found = chosen.empty()
                                           ? root.named("context", root, "current-context")
                                           : root.find_named("context", chosen);
  if (!found) throw Error(input.name, 0, "it has no context " + quote_briefly(chosen));
  const Section& context = *found;
  const KubeconfigReader reader(input, read);
  const Section cluster = root.named("cluster", context, "cluster");
  ApiAccess access = reader.read_cluster(cluster);
  if (!context.find("user")) return access;
  const Section user = root.named("user", context, "user");
  reader.read_user(user, access);
  // As in kubectl, credentials that are written out come first.
  if (user.find("exec") && access.token.empty() && !access.certificate) {
    access.plugin = reader.read_plugin(user, cluster, access);
  }
  return access;
}

ApiAccess in_cluster_access(const std::string& folder) {
  const char* const host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* const port = std::getenv("KUBERNETES_SERVICE_PORT");
  const std::optional<std::int64_t> number = parse_integer(port == nullptr ? "" : port);
  if (host == nullptr || *host == '\0' || !number || *number < 1 || *number > 65535) {
    throw Error(
        "--in-cluster needs KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT, which "
        "Kubernetes sets in a pod; elsewhere use --kubeconfig");
  }
  return {.server = {host, static_cast<int>(*number)},
          .server_name = host,
          .authorities = read_credentials(folder + "/ca.crt"),
          .token = token_in(read_credentials(folder + "/token")),
          .token_file = folder + "/token",
          .authorities_file = folder + "/ca.crt"};
}

std::string token_in(const Input& input) {
  const std::vector<std::string_view> words = split(input.text, " \t\r\n");
  if (words.size() != 1 || !std::ranges::all_of(words.front(), is_visible)) {
    throw Error(input.name, 0, "a token is one word of ASCII");
  }
  return std::string(words.front());
}

}  // namespace rq::service
