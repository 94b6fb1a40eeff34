/* The functions of Fluxion 0.54's libreapi_cli, on resource-query's matcher. Build with
 * `pkg-config --cflags --libs resource-query-reapi`.
 *
 * Results.  A function that returns int gives 0, or else -1 and sets errno. EINVAL stands for a
 *           NULL or bad argument, and for a context that has no machine yet.
 * Memory.   Every string that comes back is the caller's, to be given to free(), except that of
 *           match_op_to_string. On failure no string is set.
 * Threads.  A context is for one thread at a time. Contexts share nothing.
 */
#ifndef RESOURCE_QUERY_REAPI_CLI_H
#define RESOURCE_QUERY_REAPI_CLI_H

/* Programs that were written for Fluxion's header count on these. */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef struct reapi_cli_ctx reapi_cli_ctx_t;

typedef enum match_op_t {
  MATCH_UNKNOWN = 0,
  MATCH_ALLOCATE = 1,
  MATCH_ALLOCATE_W_SATISFIABILITY = 2,
  MATCH_ALLOCATE_ORELSE_RESERVE = 3,
  MATCH_SATISFIABILITY = 4,
  MATCH_WITHOUT_ALLOCATING = 5,
  MATCH_WITHOUT_ALLOCATING_FUTURE = 6,
  END_MATCH_OP_T = 7
} match_op_t;

typedef enum resource_status_t { RESOURCE_UP = 0, RESOURCE_DOWN = 1 } resource_status_t;
/* NOLINTEND(modernize-use-using) */

/* The names are those of the prompt's `match`. What is no operation gives NULL or MATCH_UNKNOWN. */
const char* match_op_to_string(match_op_t match_op);
match_op_t match_op_from_string(const char* str);
bool match_op_valid(match_op_t match_op);

/* NULL if memory is short. */
reapi_cli_ctx_t* reapi_cli_new(void);
/* A context with the same machine, statuses and jobs, which goes its own way. NULL on failure. */
reapi_cli_ctx_t* reapi_cli_clone(reapi_cli_ctx_t* ctx);
void reapi_cli_destroy(reapi_cli_ctx_t* ctx);

/* Gives the context a machine, in place of any that it had. `options` is a JSON object, which may
 * have load_format, load_allowlist, matcher_name, matcher_policy, traverser_policy, match_format,
 * prune_filters and reserve_vtx_vec. EPROTO: the machine or an option is bad. */
int reapi_cli_initialize(reapi_cli_ctx_t* ctx, const char* rgraph, const char* options);

/* Matches a jobspec. `*R` becomes the placement in the match_format, `*at` its start, and `*ov` the
 * seconds that this took. Each attempt to book uses up a job id, and the two operations that are
 * WITHOUT_ALLOCATING give the id UINT64_MAX. EBUSY: there is no room. ENODEV: it can never fit. */
int reapi_cli_match(reapi_cli_ctx_t* ctx, match_op_t match_op, const char* jobspec, uint64_t* jobid,
                    bool* reserved, char** R, int64_t* at, double* ov);
/* The same under an id of the caller's. EEXIST: a job has it. */
int reapi_cli_match_with_jobid(reapi_cli_ctx_t* ctx, match_op_t match_op, const char* jobspec,
                               uint64_t jobid, bool* reserved, char** R, int64_t* at, double* ov);
/* The same for MATCH_ALLOCATE or MATCH_ALLOCATE_ORELSE_RESERVE. */
int reapi_cli_match_allocate(reapi_cli_ctx_t* ctx, bool orelse_reserve, const char* jobspec,
                             uint64_t* jobid, bool* reserved, char** R, int64_t* at, double* ov);
/* The same for MATCH_SATISFIABILITY. `*sat` is true just when it returns 0. */
int reapi_cli_match_satisfy(reapi_cli_ctx_t* ctx, const char* jobspec, bool* sat, double* ov);

/* Books an R for the time that it states, or a JGF from now on. EEXIST: a job has the id. */
int reapi_cli_update_allocate(reapi_cli_ctx_t* ctx, uint64_t jobid, const char* R, int64_t* at,
                              double* ov, const char** R_out);
/* ENOENT, unless `noent_ok`: no job with that id holds anything. */
int reapi_cli_cancel(reapi_cli_ctx_t* ctx, uint64_t jobid, bool noent_ok);
/* Releases what an R or a JGF names. `*full_removal` says whether the job is left with nothing.
 * A reservation counts as no job. */
int reapi_cli_partial_cancel(reapi_cli_ctx_t* ctx, uint64_t jobid, const char* R, bool noent_ok,
                             bool* full_removal);
/* `*mode` becomes ALLOCATED, RESERVED or CANCELED. ENOENT: there is no such job. */
int reapi_cli_info(reapi_cli_ctx_t* ctx, uint64_t jobid, char** mode, bool* reserved, int64_t* at,
                   double* ov);
/* Fails with ENOSYS, as Fluxion's does. */
int reapi_cli_stat(reapi_cli_ctx_t* ctx, int64_t* V, int64_t* E, int64_t* J, double* load,
                   double* min, double* max, double* avg);

/* As the prompt's `attach`, from JGF, and its `remove`, by path. */
int reapi_cli_add_subgraph(reapi_cli_ctx_t* ctx, const char* R_subgraph);
int reapi_cli_remove_subgraph(reapi_cli_ctx_t* ctx, const char* subgraph_path);
/* As the prompt's `find`. `*R` becomes JSON, or NULL if nothing was found. A `format` of NULL is
 * the match_format. */
int reapi_cli_find(reapi_cli_ctx_t* ctx, const char* criteria, const char* format, char** R);

int reapi_cli_set_status(reapi_cli_ctx_t* ctx, const char* resource_path, resource_status_t status);
int reapi_cli_get_status(reapi_cli_ctx_t* ctx, const char* resource_path,
                         resource_status_t* status);
/* Marks the topmost resource of each rank in an idset, or of "all". Absent ranks are passed over.
 */
int reapi_cli_set_rank_status(reapi_cli_ctx_t* ctx, const char* ranks, resource_status_t status);
/* Of the node that has this one rank. */
int reapi_cli_get_rank_status(reapi_cli_ctx_t* ctx, const char* rank, resource_status_t* status);

/* The errors and warnings since they were last cleared, one on each line. */
const char* reapi_cli_get_err_msg(reapi_cli_ctx_t* ctx);
void reapi_cli_clear_err_msg(reapi_cli_ctx_t* ctx);

#ifdef __cplusplus
}
#endif

#endif
