// One thread moves all the bytes, through Asio and Beast's parser. Others run the handler.
#include "service/http_server.hpp"

#include <fmt/core.h>

// Asio's queues have locks, and ThreadSanitizer cannot follow the fences that it adds to those.
#define BOOST_ASIO_DISABLE_FENCED_BLOCK

// Boost 1.74 leaves this out.
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <set>
#include <thread>

#include "service/admission.hpp"
#include "service/server_tls.hpp"

namespace rq::service {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Fault = boost::system::error_code;

constexpr std::size_t kHandlerThreads = 4;
constexpr std::chrono::seconds kHandshakeTime(5);
constexpr std::chrono::seconds kIdleTime(120);
constexpr std::chrono::seconds kTimeToStop(1);
constexpr std::chrono::milliseconds kSweepInterval(100);
/// Bodies up to this size are always taken. Larger ones share twice --max-body-size.
constexpr std::size_t kSmallBodyBytes = 64 << 10;

std::string text_of(boost::beast::string_view view) { return {view.data(), view.size()}; }

}  // namespace

class HttpServer::Listener {
 public:
  Listener(Endpoint endpoint, const Options& given, Handler answer, Log& log);
  ~Listener();

  const Options options;
  const Handler handler;
  const bool checks_host;
  std::string url;
  std::optional<ServerTls> tls;
  /// Those that are open. Like all that follows, it is for the thread that runs `io`.
  std::set<Connection*> connections;
  std::size_t body_bytes = 0;
  bool is_stopping = false;
  asio::io_context io{1};
  asio::thread_pool handlers{kHandlerThreads};

 private:
  void accept();
  void make_room();
  void sweep();

  Tcp::acceptor acceptor_{io};
  asio::steady_timer timer_{io};
  bool is_accepting_ = false;
  std::thread thread_;
};

/// It lives for as long as a read, a write or the handler is under way for it.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Listener& listener, Tcp::socket socket)
      : listener_(listener), socket_(std::move(socket)) {
    listener_.connections.insert(this);
  }
  ~Connection() {
    close();
    count_body(0);
  }

  void start() {
    Fault ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    allow(request_time());
    if (!listener_.tls) return read();
    allow(std::min(kHandshakeTime, request_time()));
    asio::ssl::context context(listener_.tls->share_context());
    secure_.emplace(socket_, context);
    secure_->async_handshake(asio::ssl::stream_base::server,
                             [self = shared_from_this()](Fault fault) {
                               if (fault) return;
                               self->names_ = names_of_peer(*self->secure_->native_handle());
                               self->await_request();
                             });
  }

  void close() {
    Fault ignored;
    socket_.close(ignored);
    listener_.connections.erase(this);
  }

  void close_if_late(Clock::time_point now) {
    if (is_with_handler_) return;
    if (listener_.is_stopping) deadline_ = std::min(deadline_, is_idle_ ? now : now + kTimeToStop);
    if (deadline_ <= now) close();
  }

  /// The least is the first to make room for a new connection.
  auto worth() const { return std::tuple(is_with_handler_, has_been_served_, since_); }

 private:
  std::chrono::seconds request_time() const {
    return std::chrono::seconds(listener_.options.request_seconds);
  }

  void allow(Clock::duration time) {
    since_ = Clock::now();
    deadline_ = since_ + time;
  }

  void count_body(std::size_t bytes) {
    listener_.body_bytes += bytes - std::exchange(body_bytes_, bytes);
  }

  void await_request() {
    if (listener_.is_stopping) return;
    is_idle_ = true;
    allow(kIdleTime);
    unparsed_.empty() ? read() : parse();
  }

  void read() {
    auto then = [self = shared_from_this()](Fault fault, std::size_t size) {
      if (fault) return;
      if (self->is_refused_) return self->read();
      self->unparsed_.append(self->piece_.data(), size);
      self->parse();
    };
    secure_ ? secure_->async_read_some(asio::buffer(piece_), std::move(then))
            : socket_.async_read_some(asio::buffer(piece_), std::move(then));
  }

  void write(std::string bytes, void (Connection::*next)()) {
    unsent_ = std::move(bytes);
    auto then = [self = shared_from_this(), next](Fault fault, std::size_t /*size*/) {
      std::string().swap(self->unsent_);
      if (!fault) (*self.*next)();
    };
    secure_ ? asio::async_write(*secure_, asio::buffer(unsent_), std::move(then))
            : asio::async_write(socket_, asio::buffer(unsent_), std::move(then));
  }

  void parse() {
    if (std::exchange(is_idle_, false)) allow(request_time());
    if (!parser_) {
      parser_.emplace();
      parser_->header_limit(kMaxHeadBytes);
      parser_->body_limit(listener_.options.max_body_bytes);
      head_bytes_ = 0;
    }
    try {
      while (!parser_->is_done()) {
        const bool had_head = parser_->is_header_done();
        if (!feed_parser()) return read();
        if (had_head || !parser_->is_header_done()) continue;
        request_ = admit(head(), listener_.options, listener_.checks_host);
        if (!parser_->is_done() && boost::beast::iequals(header("Expect"), "100-continue")) {
          return write("HTTP/1.1 100 Continue\r\n\r\n", &Connection::parse);
        }
      }
    } catch (const HttpError& error) {
      return refuse(error);
    }
    handle();
  }

  /// False if it needs more bytes.
  bool feed_parser() {
    if (unparsed_.empty()) return false;
    const bool is_in_head = !parser_->is_header_done();
    Fault fault;
    const std::size_t used = parser_->put(asio::buffer(unparsed_), fault);
    unparsed_.erase(0, used);
    // The parser's own limit misses headers that arrive line by line, and the sizes of chunks.
    if (is_in_head) head_bytes_ += used;
    const bool needs_more = fault == http::error::need_more;
    if (fault == http::error::header_limit ||
        head_bytes_ + (needs_more ? unparsed_.size() : 0) > kMaxHeadBytes) {
      throw HttpError(kHeadTooLarge,
                      fmt::format("the headers have more than {} bytes", kMaxHeadBytes));
    }
    const std::size_t most = listener_.options.max_body_bytes;
    if (fault == http::error::body_limit) {
      throw HttpError(kTooLarge,
                      fmt::format("the body has more than {} bytes; see --max-body-size", most));
    }
    if (fault && !needs_more) {
      throw HttpError(kBadRequest, "the request is malformed: " + fault.message());
    }
    count_body(parser_->get().body().size());
    if (body_bytes_ > kSmallBodyBytes && listener_.body_bytes > 2 * most) {
      throw HttpError(kUnavailable, "too many large bodies are under way; try again");
    }
    return !needs_more;
  }

  std::string header(const char* name) const { return text_of(parser_->get()[name]); }

  RequestHead head() const {
    RequestHead head{text_of(parser_->get().method_string()), text_of(parser_->get().target()),
                     !parser_->is_done(), names_};
    for (const auto& field : parser_->get()) {
      head.add_header(text_of(field.name_string()), text_of(field.value()));
    }
    return head;
  }

  void handle() {
    request_.body = std::move(parser_->get().body());
    stays_open_ = parser_->keep_alive();
    parser_.reset();
    // It must not wait behind the requests that wait for the machine.
    if (request_.path == kHealthPath) return answer(call_handler());
    is_with_handler_ = true;
    asio::post(listener_.handlers, [self = shared_from_this()]() mutable {
      HttpReply reply = self->call_handler();
      asio::io_context& io = self->listener_.io;
      asio::post(io, [own = std::move(self), made = std::move(reply)] { own->answer(made); });
    });
  }

  HttpReply call_handler() {
    wants_body_ = request_.method != "HEAD";
    return listener_.handler(std::move(request_));
  }

  void answer(const HttpReply& reply) {
    is_with_handler_ = false;
    has_been_served_ = true;
    allow(request_time());
    send(reply, stays_open_ ? &Connection::await_request : &Connection::close);
  }

  /// What else the client sends is dropped unread: one that is cut off never sees the answer.
  void refuse(const HttpError& error) {
    is_refused_ = true;
    stays_open_ = false;
    wants_body_ = parser_->get().method() != http::verb::head;
    parser_.reset();
    send(HttpReply::error(error.status(), error.what()), &Connection::linger);
  }

  void linger() {
    Fault ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    read();
  }

  void send(const HttpReply& reply, void (Connection::*next)()) {
    count_body(0);
    std::string bytes = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n",
        reply.status, text_of(http::obsolete_reason(http::int_to_status(reply.status))),
        reply.content_type, reply.body.size(), stays_open_ ? "keep-alive" : "close");
    if (!reply.allowed_method.empty()) bytes += fmt::format("Allow: {}\r\n", reply.allowed_method);
    bytes += "\r\n";
    if (wants_body_) bytes += reply.body;
    write(std::move(bytes), next);
  }

  Listener& listener_;
  Tcp::socket socket_;
  std::optional<asio::ssl::stream<Tcp::socket&>> secure_;
  std::vector<std::string> names_;
  Clock::time_point since_;
  Clock::time_point deadline_;

  std::array<char, kMaxHeadBytes> piece_;
  std::string unparsed_;
  std::string unsent_;
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  std::size_t head_bytes_ = 0;
  std::size_t body_bytes_ = 0;

  bool is_idle_ = false;
  bool is_with_handler_ = false;
  bool is_refused_ = false;
  bool has_been_served_ = false;
  bool stays_open_ = false;
  bool wants_body_ = true;
};

HttpServer::Listener::Listener(Endpoint endpoint, const Options& given, Handler answer, Log& log)
    : options(given),
      handler(std::move(answer)),
      // Under TLS the client has checked the name itself.
      checks_host(is_loopback(endpoint.host) && given.tls_certificate.empty()) {
  if (!options.tls_certificate.empty()) tls.emplace(options, log);
  try {
    acceptor_ = Tcp::acceptor(
        io, {asio::ip::make_address(endpoint.host), static_cast<std::uint16_t>(endpoint.port)});
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {}: {}", endpoint.text(), error.code().message()));
  }
  endpoint.port = acceptor_.local_endpoint().port();
  url = (tls ? "https://" : "http://") + endpoint.text();
  sweep();
  thread_ = std::thread([this] { io.run(); });
}

HttpServer::Listener::~Listener() {
  asio::post(io, [this] {
    is_stopping = true;
    acceptor_.close();
    timer_.cancel();
  });
  thread_.join();
  handlers.join();
}

void HttpServer::Listener::accept() {
  is_accepting_ = true;
  acceptor_.async_accept([this](Fault fault, Tcp::socket socket) {
    is_accepting_ = false;
    if (is_stopping) return;
    // As when no file descriptor is left. The next sweep tries again.
    if (fault) return make_room();
    if (connections.size() >= kMaxConnections) make_room();
    if (connections.size() < kMaxConnections) {
      std::make_shared<Connection>(*this, std::move(socket))->start();
    }
    accept();
  });
}

void HttpServer::Listener::make_room() {
  const auto least = std::ranges::min_element(connections, {}, &Connection::worth);
  if (least != connections.end() && !std::get<0>((*least)->worth())) (*least)->close();
}

void HttpServer::Listener::sweep() {
  const Clock::time_point now = Clock::now();
  for (auto next = connections.begin(); next != connections.end();) (*next++)->close_if_late(now);
  if (is_stopping && connections.empty()) return;
  if (!is_stopping && !is_accepting_) accept();
  timer_.expires_after(kSweepInterval);
  timer_.async_wait([this](Fault /*canceled*/) { sweep(); });
}

HttpServer::HttpServer(const Endpoint& endpoint, const Options& options, Handler handler, Log& log)
    : listener_(std::make_unique<Listener>(endpoint, options, std::move(handler), log)) {}

HttpServer::~HttpServer() = default;

const std::string& HttpServer::url() const { return listener_->url; }

}  // namespace rq::service
