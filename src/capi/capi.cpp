#include <fmt/core.h>

#include <new>

#include "base/spelling.hpp"
#include "base/version.hpp"
#include "capi/configuration.hpp"
#include "capi/resource-query.h"
#include "kube/catalog.hpp"
#include "kube/topology.hpp"
#include "report/explain_text.hpp"
#include "site/caveats.hpp"
#include "site/kube_pods.hpp"
#include "site/load.hpp"
#include "site/stat_report.hpp"

struct rq_engine {
  rq::capi::Configuration configuration;
  /// Null until a machine is loaded.
  std::unique_ptr<rq::Instance> instance;

  /// Of the last call.
  std::string output;
  rq::Warnings warnings;
  std::string error;
};

#include "report/explain_json.hpp"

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
    // Those of a call that failed are not for this one.
    if (handle->instance) handle->instance->engine().take_warnings();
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
  // One byte beyond the limit is enough to be refused.
  const std::string_view bytes(data, std::min(size, max_bytes + 1));
  std::string copy;
  copy.reserve(bytes.size() + kInputPadding);
  copy = bytes;
  return decode_input(name, std::move(copy), max_bytes);
}

Instance& loaded(rq_engine& handle) {
  if (!handle.instance) throw Error("there is no machine yet; call rq_load first");
  return *handle.instance;
}

Instance& loaded_cluster(rq_engine& handle) {
  Instance& instance = loaded(handle);
  if (!kube::is_cluster(instance.engine().graph())) {
    throw Error("the machine was not loaded from Kubernetes nodes");
  }
  return instance;
}

void warn(rq_engine& handle, const Warnings& warnings) {
  handle.warnings.insert(handle.warnings.end(), warnings.begin(), warnings.end());
}

void load(rq_engine& handle, const char* data, std::size_t size) {
  if (handle.instance) throw Error("the engine has a machine already; make another with rq_new");
  const Configuration& chosen = handle.configuration;
  Graph graph = load_graph(input_of("machine", data, size, chosen.max_file_bytes),
                           chosen.load_format, chosen.load, handle.warnings);
  if (!chosen.gang_level.empty()) kube::check_level(graph, chosen.gang_level);
  auto instance =
      std::make_unique<Instance>(std::move(graph), chosen.settings, chosen.match_format);
  auto catalog = std::make_shared<kube::Catalog>();
  catalog->gang_level = chosen.gang_level;
  instance->jobspecs().use_catalog(std::move(catalog));
  warn(handle, caveats_of(instance->engine()));
  handle.instance = std::move(instance);
}

int status_of(Operation operation, const Answer& answer) {
  if (answer.booking != nullptr) return RQ_OK;
  if (answer.gave_up) return RQ_GAVE_UP;
  if (answer.is_unsatisfiable) return RQ_UNSATISFIABLE;
  return operation == Operation::kSatisfiability ? RQ_OK : RQ_NO_MATCH;
}

void explain_to_output(rq_engine& handle, std::string_view format, const Input& jobspec) {
  constexpr std::string_view kFormats[] = {"text", "json"};
  check_choice("format", format, kFormats);
  Instance& instance = loaded(handle);
  const std::shared_ptr<const Query> query = instance.jobspecs().get(jobspec);
  const Explanation explanation = explain_even_if_unknown(instance.engine(), *query);
  warn(handle, instance.engine().take_warnings());
  warn(handle, caveats_of(instance.engine(), *query, explanation));
  if (format == "text") {
    handle.output = explanation_text(jobspec.name, explanation, instance.history());
  } else {
    JsonWriter json(handle.output);
    write_members(json.begin_object(), explanation);
    json.end_object();
  }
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
    if (handle.instance) throw Error("options must be set before rq_load");
    handle.configuration.set(given("key", key), given("value", value));
    return RQ_OK;
  });
}

int rq_load(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    load(handle, data, size);
    return RQ_OK;
  });
}

int rq_load_pods(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    Instance& instance = loaded_cluster(handle);
    const Input input = input_of("pods", data, size, handle.configuration.max_file_bytes);
    const std::vector<kube::BoundPod> pods = kube::read_bound_pods(input, handle.warnings);
    kube::book_pods(instance, pods, input.name, handle.warnings);
    return RQ_OK;
  });
}

int rq_load_objects(rq_engine* engine, const char* data, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    JobspecCache& jobspecs = loaded_cluster(handle).jobspecs();
    auto catalog = std::make_shared<kube::Catalog>(*jobspecs.catalog());
    catalog->add_file(input_of("objects", data, size, handle.configuration.max_file_bytes),
                      handle.warnings);
    if (!catalog->queues.volcano_queues.empty() || !catalog->queues.cluster_queues.empty()) {
      warn(handle, {"objects: the library has no queues, so their quotas do not apply"});
    }
    jobspecs.use_catalog(std::move(catalog));
    return RQ_OK;
  });
}

int rq_match(rq_engine* engine, const char* operation, const char* jobspec, size_t size,
             int64_t* id, int64_t* start) {
  if (id != nullptr) *id = 0;
  if (start != nullptr) *start = -1;
  return guarded(engine, [&](rq_engine& handle) {
    Instance& instance = loaded(handle);
    const Operation chosen = parse_operation(given("operation", operation));
    const TimedAnswer answer =
        instance.match(chosen, input_of("jobspec", jobspec, size, kMaxJobspecBytes));
    warn(handle, instance.engine().take_warnings());
    if (answer.booking != nullptr) {
      warn(handle, caveats_of(instance.engine(), instance.last_query(), answer.booking->placement));
      handle.output = instance.text();
      if (id != nullptr && answer.is_booked) *id = answer.id;
      if (start != nullptr) *start = answer.booking->window.start;
    }
    return status_of(chosen, answer);
  });
}

int rq_cancel(rq_engine* engine, int64_t id) {
  return guarded(engine, [&](rq_engine& handle) {
    loaded(handle).cancel(id);
    return RQ_OK;
  });
}

int rq_explain(rq_engine* engine, const char* format, const char* jobspec, size_t size) {
  return guarded(engine, [&](rq_engine& handle) {
    explain_to_output(handle, given("format", format),
                      input_of("jobspec", jobspec, size, kMaxJobspecBytes));
    return RQ_OK;
  });
}

int rq_statistics(rq_engine* engine) {
  return guarded(engine, [&](rq_engine& handle) {
    Instance& instance = loaded(handle);
    JsonWriter json(handle.output);
    write_members(json.begin_object(), instance.statistics(), use_by_type(instance.engine()));
    json.end_object();
    return RQ_OK;
  });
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
