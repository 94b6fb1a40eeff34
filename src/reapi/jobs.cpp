// The functions that match, book, release and describe jobs.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/document.hpp"
#include "io/given_files.hpp"
#include "match/plan/plan.hpp"
#include "reapi/context.hpp"

namespace rq::reapi {
namespace {

/// From MATCH_ALLOCATE on.
constexpr Operation kOperations[] = {Operation::kAllocate,
                                     Operation::kAllocateWithSatisfiability,
                                     Operation::kAllocateOrElseReserve,
                                     Operation::kSatisfiability,
                                     Operation::kWithoutAllocating,
                                     Operation::kWithoutAllocatingFuture};

bool books(match_op_t op) { return op < MATCH_SATISFIABILITY; }

JobId id_from(std::uint64_t id) {
  // Ids go on from it.
  if (id < static_cast<std::uint64_t>(kUnbounded) - 1) return static_cast<JobId>(id);
  throw Failure(EOVERFLOW, fmt::format("the job id {} is too large", id));
}

bool holds_anything(Site& site, JobId id) { return site.engine().ledger().find(id) != nullptr; }

JobId free_id(Site& site, std::uint64_t id) {
  if (!holds_anything(site, id_from(id))) return id_from(id);
  throw Failure(EEXIST, fmt::format("job {} exists already", id));
}

bool is_reserved(reapi_cli_ctx& ctx, const JobInfo& job) {
  return job.state == "RESERVED" && !ctx.updated.contains(job.id);
}

int no_such_job(reapi_cli_ctx& ctx, std::uint64_t id, bool is_allowed) {
  const std::string message = fmt::format("nonexistent job {}", id);
  if (!is_allowed) throw Failure(ENOENT, message);
  add_warnings(ctx, {message});
  return 0;
}

/// How a placement that was written earlier is to be read, and when it holds.
struct Written {
  std::string_view reader = "jgf";
  Window window = Window::from(0, 0);
};

std::string_view reader_for(Value scheduling) {
  const std::optional<Value> writer = scheduling.find("writer");
  if (!writer || writer->text() == "fluxion" || writer->text() == "fluxion:" ||
      writer->text() == "fluxion:jgf") {
    return "jgf";
  }
  if (writer->text() != "fluxion:jgf_shorthand") writer->fail_expecting("one of Fluxion's");
  return "jgf_shorthand";
}

Written written_as(const Input& input) {
  const Document document = Document::parse(input);
  if (document.roots().items().empty()) throw Error(input.name, 0, "it is empty");
  const Value top = document.roots().items()[0];
  const std::optional<Value> execution = top.find("execution");
  const std::optional<Value> scheduling = top.find("scheduling");
  Written written{execution && !scheduling ? "rv1exec" : reader_for(scheduling.value_or(top))};
  const auto time_at = [&](std::string_view key) -> Time {
    const std::optional<Value> time = execution ? execution->find(key) : std::nullopt;
    if (time && time->number() < 0) time->fail_expecting("0 or more");
    return time ? static_cast<Time>(std::min<double>(time->number(), kHorizon)) : 0;
  };
  const Time start = time_at("starttime");
  written.window = Window::from(start, std::max<Time>(time_at("expiration") - start, 0));
  return written;
}

}  // namespace
}  // namespace rq::reapi

using namespace rq;
using namespace rq::reapi;

bool match_op_valid(match_op_t match_op) {
  return match_op > MATCH_UNKNOWN && match_op < END_MATCH_OP_T;
}

const char* match_op_to_string(match_op_t match_op) {
  if (match_op_valid(match_op)) {
    return operation_names()[static_cast<int>(kOperations[match_op - MATCH_ALLOCATE])].data();
  }
  errno = match_op == MATCH_UNKNOWN ? ENOENT : EINVAL;
  return nullptr;
}

match_op_t match_op_from_string(const char* str) {
  for (int op = MATCH_ALLOCATE; str != nullptr && op < END_MATCH_OP_T; ++op) {
    const auto candidate = static_cast<match_op_t>(op);
    if (std::string_view(str) == match_op_to_string(candidate)) return candidate;
  }
  errno = str == nullptr ? EINVAL : ENOENT;
  return MATCH_UNKNOWN;
}

int reapi_cli_match_with_jobid(reapi_cli_ctx_t* ctx, match_op_t match_op, const char* jobspec,
                               uint64_t jobid, bool* reserved, char** R, int64_t* at, double* ov) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(reserved, R, at, ov);
    *at = 0;
    *ov = 0;
    if (!match_op_valid(match_op)) throw Error("there is no such match_op");
    if (books(match_op)) site.continue_ids_after(free_id(site, jobid) - 1);
    const Input input = input_of("jobspec", jobspec, kMaxJobspecBytes);
    MatchResult result;
    try {
      result = site.match(kOperations[match_op - MATCH_ALLOCATE], {input.name, &input});
    } catch (const UnknownType& error) {
      throw Failure(match_op == MATCH_SATISFIABILITY ? ENODEV : EINVAL, error.what());
    }
    if (books(match_op)) ++ctx->next_id;
    add_warnings(*ctx, result.all_warnings());
    add_warnings(*ctx, result.doubts);
    *ov = result.seconds;
    if (!result.succeeded() && (!ctx->is_of_earlier_fluxion || match_op == MATCH_SATISFIABILITY)) {
      return result.outcome == MatchResult::kUnsatisfiable ? ENODEV : EBUSY;
    }
    if (result.answer.is_booked) ctx->updated.erase(result.answer.id);
    if (result.answer.booking != nullptr) *at = result.answer.booking->window.start;
    *reserved = result.outcome == MatchResult::kReserved;
    *R = copy_of(result.holding.text.value_or(""));
    return 0;
  });
}

int reapi_cli_match(reapi_cli_ctx_t* ctx, match_op_t match_op, const char* jobspec, uint64_t* jobid,
                    bool* reserved, char** R, int64_t* at, double* ov) {
  const auto pass_ids_in_use = [&] {
    expect(jobid);
    while (holds_anything(site_of(ctx), ctx->next_id)) ++ctx->next_id;
    return 0;
  };
  if (guarded(ctx, __func__, pass_ids_in_use) < 0) return -1;
  const uint64_t id = match_op > MATCH_SATISFIABILITY ? UINT64_MAX : ctx->next_id;
  if (reapi_cli_match_with_jobid(ctx, match_op, jobspec, id, reserved, R, at, ov) < 0) return -1;
  *jobid = id;
  return 0;
}

int reapi_cli_match_allocate(reapi_cli_ctx_t* ctx, bool orelse_reserve, const char* jobspec,
                             uint64_t* jobid, bool* reserved, char** R, int64_t* at, double* ov) {
  return reapi_cli_match(ctx, orelse_reserve ? MATCH_ALLOCATE_ORELSE_RESERVE : MATCH_ALLOCATE,
                         jobspec, jobid, reserved, R, at, ov);
}

int reapi_cli_match_satisfy(reapi_cli_ctx_t* ctx, const char* jobspec, bool* sat, double* ov) {
  if (sat == nullptr) return guarded(ctx, __func__, [] { return EINVAL; });
  uint64_t id = 0;
  bool reserved = false;
  char* placement = nullptr;
  int64_t at = 0;
  *sat =
      reapi_cli_match(ctx, MATCH_SATISFIABILITY, jobspec, &id, &reserved, &placement, &at, ov) == 0;
  if (*sat) free(placement);
  return *sat || (errno == ENODEV && ctx->is_of_earlier_fluxion) ? 0 : -1;
}

int reapi_cli_update_allocate(reapi_cli_ctx_t* ctx, uint64_t jobid, const char* R, int64_t* at,
                              double* ov, const char** R_out) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(at, ov, R_out);
    const JobId id = free_id(site, jobid);
    const GivenFiles::Texts files = {{"R", input_of("R", R)}};
    const GivenFiles given(files);
    const Written written = written_as(files.at("R"));
    const MatchResult result = site.update(id, written.reader, "R", written.window);
    ctx->updated.insert(id);
    *at = written.window.start;
    *ov = result.seconds;
    *R_out = copy_of(result.holding.text.value_or(""));
    return 0;
  });
}

int reapi_cli_cancel(reapi_cli_ctx_t* ctx, uint64_t jobid, bool noent_ok) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    const auto id = static_cast<JobId>(jobid);
    if (!holds_anything(site, id)) return no_such_job(*ctx, jobid, noent_ok);
    site.cancel(id);
    ctx->updated.erase(id);
    return 0;
  });
}

int reapi_cli_partial_cancel(reapi_cli_ctx_t* ctx, uint64_t jobid, const char* R, bool noent_ok,
                             bool* full_removal) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(R, full_removal);
    const auto id = static_cast<JobId>(jobid);
    if (!holds_anything(site, id) || is_reserved(*ctx, site.job(id, false))) {
      return no_such_job(*ctx, jobid, noent_ok);
    }
    const GivenFiles::Texts files = {{"R", input_of("R", R)}};
    const GivenFiles given(files);
    site.cancel_part(id, written_as(files.at("R")).reader, "R");
    *full_removal = !holds_anything(site, id);
    if (*full_removal) ctx->updated.erase(id);
    return 0;
  });
}

int reapi_cli_info(reapi_cli_ctx_t* ctx, uint64_t jobid, char** mode, bool* reserved, int64_t* at,
                   double* ov) {
  return guarded(ctx, __func__, [&] {
    Site& site = site_of(ctx);
    expect(mode, reserved, at, ov);
    try {
      const JobResult job = site.job(static_cast<JobId>(jobid), false);
      *reserved = is_reserved(*ctx, job);
      *at = job.job->start;
      *ov = job.job->match_seconds;
      *mode = copy_of(job.job->has_ended || *reserved ? job.state : "ALLOCATED");
      return 0;
    } catch (const NoSuchJob&) {
      return no_such_job(*ctx, jobid, false);
    }
  });
}

int reapi_cli_stat(reapi_cli_ctx_t* ctx, int64_t* /*V*/, int64_t* /*E*/, int64_t* /*J*/,
                   double* /*load*/, double* /*min*/, double* /*max*/, double* /*avg*/) {
  return guarded(ctx, __func__, [&] { return ctx->site ? ENOSYS : EINVAL; });
}
