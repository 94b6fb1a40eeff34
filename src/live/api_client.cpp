#include "live/api_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/version.hpp"

namespace rq::service {
namespace {

constexpr long kSecondsToConnect = 5;
constexpr long kConnectionsToKeep = 64;
constexpr curl_off_t kLongestRetryAfter = 300;

long milliseconds_of(Clock::duration length) {
  return std::chrono::ceil<std::chrono::milliseconds>(length).count();
}

/// libcurl wants the first call of all to be alone.
CURLM* make_multi() {
  static const CURLcode set_up = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* const multi = set_up == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw Error("libcurl could not be set up");
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, kConnectionsToKeep);
  return multi;
}

class TextList {
 public:
  void add(const std::string& text) {
    list_.reset(curl_slist_append(list_.release(), text.c_str()));
  }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist,
                  std::integral_constant<decltype(&curl_slist_free_all), curl_slist_free_all>>
      list_;
};

}  // namespace

/// One of libcurl's handles, and the call that it is making.
class ApiClient::Transfer {
 public:
  explicit Transfer(CURLM* multi) : multi_(multi), handle_(curl_easy_init()) {
    if (handle_ == nullptr) throw std::bad_alloc();
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PROXY, "");
    set(CURLOPT_PATH_AS_IS, 1L);
    // A call that times out then takes its dead connection with it.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    // Every connection then shows and checks the certificates afresh.
    set(CURLOPT_SSL_SESSIONID_CACHE, 0L);
    set(CURLOPT_CONNECTTIMEOUT, kSecondsToConnect);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, long{kSilenceSeconds});
    set(CURLOPT_USERAGENT, fmt::format("resource-query/{}", kVersion).c_str());
    set(CURLOPT_ERRORBUFFER, detail_);
    set(CURLOPT_HEADERFUNCTION, on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, on_body);
    set(CURLOPT_WRITEDATA, this);
  }
  ~Transfer() {
    curl_multi_remove_handle(multi_, handle_);
    curl_easy_cleanup(handle_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return handle_; }

  void begin(std::shared_ptr<const ApiAccess> access, ApiCall call,
             std::function<void(ApiReply)> done) {
    if (access != access_) use(std::move(access));
    call_ = std::move(call);
    done_ = std::move(done);
    headers_ = {};
    headers_.add("Host: " + access_->server.text());
    headers_.add("Accept: application/json");
    if (!access_->token.empty()) headers_.add("Authorization: Bearer " + access_->token);
    if (call_.method == "GET") {
      set(CURLOPT_HTTPGET, 1L);
    } else {
      headers_.add(fmt::format("Content-Type: {}", call_.content_type));
      set(CURLOPT_POSTFIELDS, call_.body.c_str());
    }
    const Endpoint named{access_->server_name, access_->server.port};
    set(CURLOPT_URL, ("https://" + named.text() + access_->path_prefix + call_.target).c_str());
    set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_TIMEOUT_MS, milliseconds_of(call_.time_limit));
    curl_multi_add_handle(multi_, handle_);
  }

  void end(CURLcode result) {
    curl_multi_remove_handle(multi_, handle_);
    ApiReply reply{0, std::exchange(body_, {})};
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
    if (result == CURLE_OK) {
      curl_off_t seconds = 0;
      curl_easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
      reply.status = status();
      reply.retry_after =
          std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, kLongestRetryAfter));
    } else {
      reply.fault = describe(result);
    }
    std::exchange(done_, nullptr)(std::move(reply));
  }

 private:
  template <class Setting>
  void set(CURLoption option, Setting value) {
    if (curl_easy_setopt(handle_, option, value) != CURLE_OK) {
      throw Error(fmt::format("libcurl refuses its option {}", static_cast<int>(option)));
    }
  }

  void set_pem(CURLoption option, const std::optional<Input>& pem) {
    if (!pem) return;
    curl_blob blob{const_cast<char*>(pem->text.data()), pem->text.size(), CURL_BLOB_COPY};
    set(option, &blob);
  }

  /// libcurl reuses no connection that was made with other certificates.
  void use(std::shared_ptr<const ApiAccess> access) {
    access_ = std::move(access);
    // The URL has the name that the certificate must be for, and this says where that is.
    route_ = {};
    route_.add("::" + access_->server.text());
    set(CURLOPT_CONNECT_TO, route_.get());
    // The system's authorities count only if the cluster has none.
    if (access_->authorities) {
      for (const CURLoption store : {CURLOPT_CAINFO, CURLOPT_CAPATH}) set<char*>(store, nullptr);
    }
    set_pem(CURLOPT_CAINFO_BLOB, access_->authorities);
    set_pem(CURLOPT_SSLCERT_BLOB, access_->certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, access_->key);
  }

  int status() const {
    long code = 0;
    curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  std::string describe(CURLcode result) const {
    const std::string_view what =
        result == CURLE_PEER_FAILED_VERIFICATION ? "the API server's certificate is refused"
        : result == CURLE_SSL_CONNECT_ERROR      ? "the TLS handshake with the API server failed"
        : result == CURLE_OPERATION_TIMEDOUT     ? "the API server did not answer in time"
        : result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST
            ? "cannot connect to the API server"
            : "the connection to the API server broke";
    // Other details have times in them, and would be logged again and again.
    const bool has_detail =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR;
    return has_detail ? fmt::format("{}: {}", what, detail_) : std::string(what);
  }

  /// An exception must not pass through the library.
  bool take(std::string_view bytes) {
    try {
      if (call_.receive && status() == kOk) {
        call_.receive(bytes);
      } else if ((body_ += bytes).size() > kMaxAnswerBytes) {
        throw Error("an answer of the API server is too long");
      }
    } catch (...) {
      fault_ = std::current_exception();
    }
    return !fault_;
  }

  static std::size_t on_header(char* line, std::size_t /*one*/, std::size_t size, void* self) {
    const bool is_last = std::string_view(line, size) == "\r\n";
    return !is_last || static_cast<Transfer*>(self)->take("") ? size : 0;
  }
  static std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    return static_cast<Transfer*>(self)->take({bytes, size}) ? size : 0;
  }

  CURLM* multi_;
  CURL* handle_;
  std::shared_ptr<const ApiAccess> access_;
  TextList route_;
  TextList headers_;
  ApiCall call_;
  std::function<void(ApiReply)> done_;
  std::string body_;
  std::exception_ptr fault_;
  char detail_[CURL_ERROR_SIZE] = "";
};

ApiClient::ApiClient(Credentials& credentials) : credentials_(credentials), multi_(make_multi()) {}

ApiClient::~ApiClient() {
  busy_.clear();
  idle_.clear();
  curl_multi_cleanup(multi_);
}

ApiReply ApiClient::call(ApiCall call) {
  std::optional<ApiReply> reply;
  if (!is_closed_) start(std::move(call), [&](ApiReply made) { reply = std::move(made); });
  while (!reply && !is_closed_) poll(std::chrono::seconds(kSilenceSeconds));
  if (reply) return std::move(*reply);
  busy_.clear();
  return {.fault = "the service is ending"};
}

void ApiClient::start(ApiCall call, std::function<void(ApiReply)> done) {
  if (idle_.empty()) idle_.emplace_back(multi_);
  idle_.front().begin(credentials_.current(), std::move(call), std::move(done));
  busy_.splice(busy_.end(), idle_, idle_.begin());
}

void ApiClient::poll(Clock::duration longest) {
  int count = 0;
  curl_multi_poll(multi_, nullptr, 0, static_cast<int>(milliseconds_of(longest)), nullptr);
  curl_multi_perform(multi_, &count);
  while (const CURLMsg* const message = curl_multi_info_read(multi_, &count)) {
    const auto transfer = std::ranges::find(busy_, message->easy_handle, &Transfer::handle);
    idle_.splice(idle_.end(), busy_, transfer);
    transfer->end(message->data.result);
  }
}

std::size_t ApiClient::calls_under_way() const { return busy_.size(); }

void ApiClient::wake() { curl_multi_wakeup(multi_); }

void ApiClient::close() {
  is_closed_ = true;
  wake();
}

}  // namespace rq::service
