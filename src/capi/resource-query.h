/* The C API of resource-query. Build with `pkg-config --cflags --libs resource-query`.
 *
 * Threads.  An engine is for one thread at a time. Engines share nothing.
 * Memory.   The library keeps no pointer that it is given. A string that it returns belongs to the
 *           engine, and lasts until that is next passed to a function that returns a status, or
 *           to rq_free.
 * Errors.   A function that returns RQ_ERROR has changed nothing, and rq_last_error says why. The
 *           exception is "out of memory", after which the engine should only be freed.
 * Buffers.  They hold what a file would, in any encoding that the program reads, and need no NUL.
 */
#ifndef RESOURCE_QUERY_H
#define RESOURCE_QUERY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One machine and its jobs. */
typedef struct rq_engine rq_engine; /* NOLINT(modernize-use-using) */

/* Statuses. The positive ones come from rq_match, where all mean that nothing was placed, and from
 * rq_run. */
enum {
  RQ_ERROR = -1,
  RQ_OK = 0,
  RQ_NO_MATCH = 1,
  /* It does not fit even the empty machine. Not every operation looks. */
  RQ_UNSATISFIABLE = 2,
  /* The search ran out of steps, or the answer is unknown: there may be a placement after all. */
  RQ_GAVE_UP = 3
};

/* Of the library that is running, such as "1.2.3". */
const char* rq_version(void);

/* An engine without a machine, or NULL if memory is short. */
rq_engine* rq_new(void);
/* Accepts NULL. */
void rq_free(rq_engine* engine);

/* Only before rq_load. Keys and values are those of the program's long options: resume,
 * load-format, load-allowlist, divisible, reserve-vtx-vec, max-vertices, max-file-size, topology,
 * pods, objects, gang-within, enable-admission-plugins, state, now, user, match-policy,
 * match-subsystems, traverser-policy, prune-filters, match-format and queues. A later value
 * replaces an earlier one, except that those of objects and state add up.
 * Those that name parts of the machine are checked by rq_load. */
int rq_set_option(rq_engine* engine, const char* key, const char* value);

/* Gives the engine its machine, once. The format is told from the content, unless load-format is
 * set. hwloc XML is read in a child process, so that libhwloc cannot crash the caller. */
int rq_load(rq_engine* engine, const char* data, size_t size);
/* The same from a file or a folder, as -L reads it, with the files that lie beside it. "" is the
 * built-in machine. */
int rq_load_file(rq_engine* engine, const char* path);
/* After Kubernetes nodes: books the running pods, each as a job. Every call adds to the last. */
int rq_load_pods(rq_engine* engine, const char* data, size_t size);
/* After Kubernetes nodes: reads the classes and queues that manifests may name. */
int rq_load_objects(rq_engine* engine, const char* data, size_t size);

/* Matches a jobspec or a Kubernetes manifest. The operation is allocate, allocate_orelse_reserve,
 * allocate_with_satisfiability, satisfiability, without_allocating or without_allocating_future.
 *
 * The output is the placement, if there is one, in the match-format. `*id` becomes the job's id, or
 * 0 if nothing was booked. `*start` becomes the placement's start in seconds, which is 0 for now,
 * or -1 if there is none. Either pointer may be NULL. */
int rq_match(rq_engine* engine, const char* operation, const char* jobspec, size_t size,
             int64_t* id, int64_t* start);
/* Releases a job's resources. */
int rq_cancel(rq_engine* engine, int64_t id);

/* The output says whether and when a jobspec or manifest fits, and what is in its way. The format
 * is text or json. It books nothing. */
int rq_explain(rq_engine* engine, const char* format, const char* jobspec, size_t size);
/* The output is a JSON object of match times and use by type. */
int rq_statistics(rq_engine* engine);

/* Runs any command of the prompt, such as submit, advance, queue, check or replay. `words` are its
 * name and its arguments, followed by NULL. They are taken as they are, with no quoting. The
 * command reads and writes the files that they name, and the name "-" reads `input`, which may be
 * NULL. The output is its answer, as text or json. After check or drain, RQ_NO_MATCH says that
 * something does not fit, and RQ_GAVE_UP that an answer is unknown. */
int rq_run(rq_engine* engine, const char* format, const char* const* words, const char* input,
           size_t size);
/* Makes the rq_run that is under way return soon, as Ctrl-C would. It alone may be called from
 * another thread or a signal handler, once the engine has its machine. */
void rq_interrupt(rq_engine* engine);

/* These three tell of the last call that returned a status. */

/* Never NULL, and ended by a NUL. Its length is put in `*size`, unless that is NULL. */
const char* rq_output(const rq_engine* engine, size_t* size);
/* What to know of an input that was accepted. `index` counts from 0; NULL after the last. */
const char* rq_warning(const rq_engine* engine, size_t index);
/* Never NULL; "" unless the status was RQ_ERROR. */
const char* rq_last_error(const rq_engine* engine);

#ifdef __cplusplus
}
#endif

#endif
