// Makes, loads, copies and ends contexts, and keeps their messages.
#include "reapi/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "io/document.hpp"

namespace rq::reapi {
namespace {

/// A caller that never clears its messages must not run out of memory.
constexpr std::size_t kMaxMessageBytes = 1 << 20;

/// Fluxion's name for each option, and ours.
constexpr std::pair<std::string_view, std::string_view> kOptionNames[] = {
    {"load_format", "load-format"},           {"load_allowlist", "load-allowlist"},
    {"matcher_name", "match-subsystems"},     {"matcher_policy", "match-policy"},
    {"traverser_policy", "traverser-policy"}, {"match_format", "match-format"},
    {"prune_filters", "prune-filters"},       {"reserve_vtx_vec", "reserve-vtx-vec"}};

SiteOptions options_in(const Input& input, Warnings& warnings) {
  SiteOptions options{.match_format = "jgf"};
  const Document document = Document::parse(input);
  for (const Value root : document.roots().items()) {
    for (const auto [key, value] : root.members()) {
      const auto* const known = std::ranges::find(kOptionNames, key.text(),
                                                  [](const auto& names) { return names.first; });
      if (known == std::end(kOptionNames)) {
        // Times are always taken.
        if (key.text() == "elapse_time") continue;
        warnings.push_back(
            key.located(quote_briefly(key.text()) + " is no option, and is ignored"));
      } else if (known->first != "reserve_vtx_vec" || value.integer() != 0) {
        value.parsed_by([&](std::string_view text) { set_option(options, known->second, text); });
      }
    }
  }
  return options;
}

}  // namespace

int guarded(reapi_cli_ctx* ctx, const char* function, const std::function<int()>& call,
            int otherwise) noexcept {
  int number = EINVAL;
  try {
    try {
      if (ctx != nullptr) number = call();
    } catch (const std::runtime_error& error) {
      const auto* const failure = dynamic_cast<const Failure*>(&error);
      number = failure != nullptr ? failure->number : otherwise;
      add_message(*ctx, fmt::format("{}: ERROR: {}", function, error.what()));
    }
  } catch (const std::exception&) {
    number = ENOMEM;
  }
  if (number == 0) return 0;
  errno = number;
  return -1;
}

Site& site_of(reapi_cli_ctx* ctx) {
  if (!ctx->site) throw Error("there is no machine yet; call reapi_cli_initialize first");
  return *ctx->site;
}

Input input_of(const char* name, const char* text, std::size_t max_bytes) {
  expect(text);
  return decode_copy(name, text, max_bytes);
}

void add_message(reapi_cli_ctx& ctx, std::string_view message) {
  std::string& all = ctx.messages;
  if (all.size() > kMaxMessageBytes) all.erase(0, all.find('\n', all.size() / 2) + 1);
  all.append(message).push_back('\n');
}

void add_warnings(reapi_cli_ctx& ctx, const Warnings& warnings) {
  for (const std::string& warning : warnings) add_message(ctx, "WARNING: " + warning);
}

char* copy_of(std::string_view text) {
  char* const copy = strndup(text.empty() ? "" : text.data(), text.size());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

}  // namespace rq::reapi

using namespace rq;
using namespace rq::reapi;

reapi_cli_ctx_t* reapi_cli_new() { return new (std::nothrow) reapi_cli_ctx; }

reapi_cli_ctx_t* reapi_cli_clone(reapi_cli_ctx_t* ctx) {
  reapi_cli_ctx* copy = nullptr;
  guarded(ctx, __func__, [&] {
    std::unique_ptr<Site> site = site_of(ctx).clone();
    copy = new reapi_cli_ctx{std::move(site), "", ctx->next_id, ctx->updated,
                             ctx->is_of_earlier_fluxion};
    return 0;
  });
  return copy;
}

void reapi_cli_destroy(reapi_cli_ctx_t* ctx) {
  const int number = errno;
  delete ctx;
  errno = number;
}

int reapi_cli_initialize(reapi_cli_ctx_t* ctx, const char* rgraph, const char* options) {
  const auto load = [&] {
    if (rgraph == nullptr || options == nullptr) return EINVAL;
    Warnings warnings;
    const SiteOptions chosen = options_in(input_of("options", options), warnings);
    const Input machine = input_of("machine", rgraph);
    *ctx = {Site::open(chosen, &machine, warnings), std::move(ctx->messages), 1, {}};
    ctx->is_of_earlier_fluxion = chosen.load_format.empty() && starts_like_json(machine.text);
    add_warnings(*ctx, warnings);
    return 0;
  };
  return guarded(ctx, __func__, load, EPROTO);
}

const char* reapi_cli_get_err_msg(reapi_cli_ctx_t* ctx) {
  if (ctx == nullptr) errno = EINVAL;
  return strdup(ctx == nullptr ? "ERROR: the context is null\n" : ctx->messages.c_str());
}

void reapi_cli_clear_err_msg(reapi_cli_ctx_t* ctx) {
  if (ctx != nullptr) ctx->messages.clear();
}
