#include "service/http_server.hpp"

#include <fmt/core.h>

#include "live/http_library.hpp"
#include "live/tls.hpp"

namespace rq::service {
namespace {

/// Each open connection takes one.
constexpr std::size_t kServerThreads = 64;
/// An idle connection delays the end of the service by as much.
constexpr int kIdleSeconds = 2;

std::unique_ptr<httplib::Server> make_server(const Options& options) {
  if (options.tls_certificate.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>([](SSL_CTX&) { return true; });
  if (!server->is_valid()) throw Error("OpenSSL could not be set up");
  SSL_CTX& context = *server->ssl_context();
  SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION);
  // Every connection then shows its certificate afresh.
  SSL_CTX_set_options(&context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(&context, 0);
  SSL_CTX_set_session_cache_mode(&context, SSL_SESS_CACHE_OFF);
  use_identity(context, read_credentials(options.tls_certificate),
               read_credentials(options.tls_key));
  if (!options.tls_client_authority.empty()) {
    trust_only(context, read_credentials(options.tls_client_authority));
  }
  return server;
}

/// Returns the port.
int bind_server(httplib::Server& server, const Endpoint& endpoint) {
  auto listener = std::make_shared<int>();
  // The library would let a second service share the port, and each book the same machine.
  server.set_socket_options([listener](int socket) {
    const int yes = 1;
    setsockopt(*listener = socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  int port = endpoint.port;
  if (port == 0) {
    port = server.bind_to_any_port(endpoint.host);
  } else if (!server.bind_to_port(endpoint.host, port)) {
    port = -1;
  }
  // Its backlog is 5, beyond which a client waits a second to connect.
  if (port < 0 || listen(*listener, SOMAXCONN) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(fmt::format("cannot listen on {}: {}", endpoint.text(), cause));
  }
  return port;
}

/// The library has no other way to turn off ranges, or compression, which costs more than a match.
httplib::Request& plain(const httplib::Request& request) {
  auto& own = const_cast<httplib::Request&>(request);
  own.ranges.clear();
  own.headers.erase("Accept-Encoding");
  return own;
}

void send_reply(HttpReply reply, httplib::Response& response) {
  response.status = reply.status;
  response.body = std::move(reply.body);
  response.set_header("Content-Type", std::string(reply.content_type));
  if (!reply.allowed_method.empty()) {
    response.set_header("Allow", std::string(reply.allowed_method));
  }
}

/// For a request whose body is left unread, and would be taken for the next request.
void send_and_close(const HttpReply& reply, const httplib::Request& request,
                    httplib::Response& response) {
  httplib::Headers& headers = plain(request).headers;
  headers.erase("Connection");
  headers.emplace("Connection", "close");
  response.status = reply.status;
  response.set_content_provider(reply.body.size(), std::string(reply.content_type),
                                [body = reply.body](auto, auto, httplib::DataSink& sink) {
                                  sink.write(body.data(), body.size());
                                  return false;
                                });
}

bool has_body(const httplib::Request& request) {
  return request.has_header("Transfer-Encoding") ||
         (request.has_header("Content-Length") &&
          request.get_header_value("Content-Length") != "0");
}

std::optional<HttpReply> objection_to(const httplib::Request& request) {
  // Any web page can have a browser post to loopback.
  if (request.has_header("Origin")) {
    return HttpReply::error(kForbidden, "requests from web pages are refused");
  }
  if (!has_body(request)) return std::nullopt;
  if (request.method != "POST") return HttpReply::error(kBadRequest, "only a POST has a body");
  if (request.is_multipart_form_data() || request.has_header("Content-Encoding")) {
    return HttpReply::error(kUnsupportedMedia, "send the body as it is: no form and no encoding");
  }
  return std::nullopt;
}

}  // namespace

HttpServer::HttpServer(const Options& options, Handler handler) : handler_(std::move(handler)) {
  Endpoint endpoint = endpoint_to_serve(options);
  server_ = make_server(options);
  server_->new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
  server_->set_tcp_nodelay(true);
  server_->set_keep_alive_timeout(kIdleSeconds);
  server_->set_keep_alive_max_count(std::numeric_limits<int>::max());
  route(options.max_body_bytes);
  endpoint.port = bind_server(*server_, endpoint);
  url_ = (options.tls_certificate.empty() ? "http://" : "https://") + endpoint.text();
  listening_ = std::async(std::launch::async, [this] { return server_->listen_after_bind(); });
}

HttpServer::~HttpServer() {
  // It can be stopped only once it has begun.
  while (!server_->is_running()) {
    if (listening_.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready) return;
  }
  server_->stop();
  listening_.wait();
}

void HttpServer::route(std::size_t max_body_bytes) {
  using httplib::Request, httplib::Response;
  using enum httplib::Server::HandlerResponse;

  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    if (const std::optional<HttpReply> objection = objection_to(plain(request))) {
      send_and_close(*objection, request, response);
      return Handled;
    }
    if (has_body(request)) return Unhandled;
    send_reply(handler_({request.method, request.path, request.params}), response);
    return Handled;
  });

  server_->Post("[^]*", [this, max_body_bytes](const Request& request, Response& response,
                                               const httplib::ContentReader& read) {
    std::string body;
    std::size_t size = 0;
    // The excess is read and dropped, since a client that is cut off never sees the answer.
    const bool is_whole = read([&](const char* data, std::size_t more) {
      if ((size += more) <= max_body_bytes) body.append(data, more);
      return true;
    });
    if (size > max_body_bytes) {
      const std::string limit =
          fmt::format("the body has more than {} bytes; see --max-body-size", max_body_bytes);
      send_and_close(HttpReply::error(kTooLarge, limit), request, response);
    } else if (!is_whole) {
      send_and_close(HttpReply::error(kBadRequest, "the body is cut short"), request, response);
    } else {
      send_reply(handler_({request.method, request.path, request.params, std::move(body)}),
                 response);
    }
  });

  server_->set_error_handler([](const Request& request, Response& response) {
    if (response.has_header("Content-Type")) return;
    send_and_close(HttpReply::error(response.status, "the request is malformed"), request,
                   response);
  });
}

}  // namespace rq::service
