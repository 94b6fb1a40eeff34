// The C API: it turns buffers into calls of a Site, and results and exceptions into strings.
#include "base/spelling.hpp"
#include "base/version.hpp"
#include "capi/resource-query.h"
#include "commands/embedded.hpp"

struct rq_engine {
  rq::SiteOptions options;
  /// Null until a machine is loaded.
  std::unique_ptr<rq::Embedded> session;

  /// Of the last call.
  std::string output;
  rq::Warnings warnings;
  std::string error;
};

namespace rq::capi {
namespace {

/// Short enough for a string to hold without allocating.
constexpr const char* kOutOfMemory = "out of memory";

int fail(rq_engine& handle, const char* message) noexcept {
  handle.output.clear();
  handle.warnings.clear();
  try {
    handle.error = message;
  } catch (const std::bad_alloc&) {
    handle.error = kOutOfMemory;
  }
  return RQ_ERROR;
}

/// The boundary: forgets the last call, and lets no exception out.
template <typename Call>
int guarded(rq_engine* handle, const Call& call) noexcept {
  if (handle == nullptr) return RQ_ERROR;
  handle->output.clear();
  handle->warnings.clear();
  handle->error.clear();
  try {
    return call(*handle);
  } catch (const std::bad_alloc&) {
    return fail(*handle, kOutOfMemory);
  } catch (const std::exception& error) {
    return fail(*handle, error.what());
  } catch (...) {
    return fail(*handle, "an unknown fault");
  }
}

std::string_view given(std::string_view name, const char* text) {
  if (text == nullptr) throw Error(fmt::format("the {} is NULL", name));
  return text;
}

Input input_of(const char* name, const char* data, std::size_t size, std::size_t max_bytes) {
  if (data == nullptr && size > 0) throw Error(name, 0, "the buffer is NULL");
  return decode_copy(name, {data, size}, max_bytes);
}

Embedded& session_of(rq_engine& handle) {
  if (!handle.session) throw Error("there is no machine yet; call rq_load first");
  return *handle.session;
}

Site& loaded(rq_engine& handle) { return session_of(handle).site(); }

void expect_no_machine(const rq_engine& handle) {
  if (handle.session) throw Error("the engine has a machine already; make another with rq_new");
}

bool is_json(const char* format) {
  constexpr std::string_view kFormats[] = {"text", "json"};
  return check_choice("format", given("format", format), kFormats) == 1;
}

Site& loaded_cluster(rq_engine& handle) {
  if (kube::is_cluster(loaded(handle).engine().graph())) return loaded(handle);
  throw Error("the machine was not loaded from Kubernetes nodes");
}

int reply(rq_engine& handle, const Notes& notes, std::string output = {}) {
  handle.warnings = notes.all_warnings();
  handle.output = std::move(output);
  return RQ_OK;
}

}  // namespace
}  // namespace rq::capi

using namespace rq;
using namespace rq::capi;

const char* rq_version() { return kVersion.data(); }

rq_engine* rq_new() {
  try {
    return new rq_engine;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void rq_free(rq_engine* engine) { delete engine; }

int rq_set_option(rq_engine* engine, const char* key, const char* value) {
  return guarded(engine, [&](rq_engine& handle) {
    if (handle.session) throw Error("options must be set before rq_load");
    set_option(handle.options, given("key", key), given("value", value));
    return RQ_OK;
  });
}

int rq_load(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    expect_no_machine(handle);
    const Input machine = input_of("machine", data, size, handle.options.max_file_bytes);
    handle.session = std::make_unique<Embedded>(handle.options, &machine, handle.warnings);
    return RQ_OK;
  });
}

int rq_load_file(rq_engine* engine, const char* path) {
  return guarded(engine, [&](rq_engine& handle) {
    expect_no_machine(handle);
    SiteOptions options = handle.options;
    options.load_file = given("path", path);
    handle.session = std::make_unique<Embedded>(std::move(options), nullptr, handle.warnings);
    return RQ_OK;
  });
}

int rq_load_pods(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    Site& site = loaded_cluster(handle);
    return reply(handle,
                 site.load_pods(input_of("pods", data, size, handle.options.max_file_bytes)));
  });
}

int rq_load_objects(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    Site& site = loaded_cluster(handle);
    return reply(handle,
                 site.load_objects(input_of("objects", data, size, handle.options.max_file_bytes)));
  });
}

int rq_match(rq_engine* engine, const char* operation, const char* jobspec, size_t size,
             int64_t* id, int64_t* start) {
  if (id != nullptr) *id = 0;
  if (start != nullptr) *start = -1;
  return guarded(engine, [&](rq_engine& handle) {
    Site& site = loaded(handle);
    const Operation chosen = parse_operation(given("operation", operation));
    const Input input = input_of("jobspec", jobspec, size, kMaxJobspecBytes);
    const MatchResult result = site.match(chosen, {input.name, &input});
    reply(handle, result, std::string(result.holding.text.value_or("")));
    if (id != nullptr && result.answer.is_booked) *id = result.answer.id;
    if (start != nullptr && result.answer.booking != nullptr) {
      *start = result.answer.booking->window.start;
    }
    // The three that follow are in the order of the statuses.
    return result.succeeded() ? RQ_OK : RQ_NO_MATCH + (result.outcome - MatchResult::kNoMatch);
  });
}

int rq_cancel(rq_engine* engine, int64_t id) {
  return guarded(engine,
                 [&](rq_engine& handle) { return reply(handle, loaded(handle).cancel(id)); });
}

int rq_explain(rq_engine* engine, const char* format, const char* jobspec, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    const bool is_text = !is_json(format);
    const Input input = input_of("jobspec", jobspec, size, kMaxJobspecBytes);
    const ExplainResult result = loaded(handle).explain({input.name, &input});
    return reply(handle, result, is_text ? text_of(result) : json_of(result));
  });
}

int rq_statistics(rq_engine* engine) {
  return guarded(
      engine, [&](rq_engine& handle) { return reply(handle, {}, json_of(loaded(handle).stat())); });
}

int rq_run(rq_engine* engine, const char* format, const char* const* words, const char* input,
           size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    Embedded::Order order{{}, is_json(format)};
    for (; words != nullptr && *words != nullptr; ++words) order.words.emplace_back(*words);
    if (input != nullptr || size > 0) {
      order.files["-"] = input_of("input", input, size, handle.options.max_file_bytes);
    }
    Embedded::Reply answer = session_of(handle).run(std::move(order));
    handle.output = std::move(answer.output);
    handle.warnings = std::move(answer.warnings);
    const int verdict = answer.verdict_status;
    return verdict == 0 ? RQ_OK : verdict == 3 ? RQ_GAVE_UP : RQ_NO_MATCH;
  });
}

void rq_interrupt(rq_engine* engine) {
  if (engine != nullptr && engine->session) engine->session->interrupt();
}

const char* rq_output(const rq_engine* engine, size_t* size) {
  if (size != nullptr) *size = engine == nullptr ? 0 : engine->output.size();
  return engine == nullptr ? "" : engine->output.c_str();
}

const char* rq_warning(const rq_engine* engine, size_t index) {
  if (engine == nullptr || index >= engine->warnings.size()) return nullptr;
  return engine->warnings[index].c_str();
}

const char* rq_last_error(const rq_engine* engine) {
  return engine == nullptr ? "the engine is NULL" : engine->error.c_str();
}
