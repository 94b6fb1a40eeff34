// What a reapi_cli context holds, and the boundary that turns exceptions into errno and messages.
#pragma once

#include <functional>
#include <unordered_set>

#include "reapi/reapi_cli.h"
#include "site/site.hpp"

struct reapi_cli_ctx {
  /// Null until it is initialized.
  std::unique_ptr<rq::Site> site;
  std::string messages;
  rq::JobId next_id = 1;
  /// The jobs that were booked from an R. They count as allocated, whenever they start.
  std::unordered_set<rq::JobId> updated;
  /// It was given JGF without a `load_format`, which only Fluxion before July 2025 takes. There, to
  /// find no match is no failure.
  bool is_of_earlier_fluxion = false;
};

namespace rq::reapi {

/// An error with its own errno.
struct Failure : Error {
  Failure(int error_number, const std::string& message) : Error(message), number(error_number) {}
  int number;
};

/// Runs a call, which returns 0 or an errno, and gives what a C function is to return. An Error
/// becomes a message and, unless it is a Failure, the errno `otherwise`.
int guarded(reapi_cli_ctx* ctx, const char* function, const std::function<int()>& call,
            int otherwise = EINVAL) noexcept;

/// All throw if what they are given is missing.
Site& site_of(reapi_cli_ctx* ctx);
Input input_of(const char* name, const char* text, std::size_t max_bytes = kDefaultMaxFileBytes);
template <typename... Targets>
void expect(const Targets*... pointers) {
  if ((!pointers || ...)) throw Error("an argument is NULL");
}

void add_message(reapi_cli_ctx& ctx, std::string_view message);
void add_warnings(reapi_cli_ctx& ctx, const Warnings& warnings);
/// For the caller to free.
char* copy_of(std::string_view text);

}  // namespace rq::reapi
