/* Calls each function of reapi_cli.h from C, and frees what the header says is the caller's. */
#include <stdio.h>
#include <string.h>

#include "reapi_cli.h"

static int failures = 0;

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == 0)
#define FAILS(call, number) CHECK((errno = 0, (call) == -1 && errno == (number)))

static void check(bool holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not so: %s (errno is %d)\n", __FILE__, line, text, errno);
  ++failures;
}

#define VERTEX(id, type, number, rank, path)                                                    \
  "{\"id\": \"" #id "\", \"metadata\": {\"type\": \"" type "\", \"basename\": \"" type          \
  "\", "                                                                                        \
  "\"name\": \"" type #number "\", \"id\": " #number ", \"uniq_id\": " #id ", \"rank\": " #rank \
  ", \"size\": 1, \"paths\": {\"containment\": \"/cluster0" path "\"}}}"
#define EDGE(from, to)                             \
  "{\"source\": \"" #from "\", \"target\": \"" #to \
  "\", "                                           \
  "\"metadata\": {\"subsystem\": \"containment\"}}"
#define ROOT VERTEX(0, "cluster", 0, -1, "")
#define NODE(n, id, core_id) \
  VERTEX(id, "node", n, n, "/node" #n) ", " VERTEX(core_id, "core", 0, n, "/node" #n "/core0")
#define LINKS(id, core_id) EDGE(0, id) ", " EDGE(id, core_id)
#define GRAPH(nodes, edges) "{\"graph\": {\"nodes\": [" nodes "], \"edges\": [" edges "]}}"
#define JOBSPEC(nodes)                                                                          \
  "{\"version\": 1, \"resources\": [{\"type\": \"slot\", \"label\": \"s\", \"count\": " #nodes  \
  ", \"with\": [{\"type\": \"node\", \"count\": 1, \"with\": [{\"type\": \"core\", \"count\": " \
  "1}]}]}], "                                                                                   \
  "\"tasks\": [{\"command\": [\"a\"], \"slot\": \"s\", \"count\": {\"per_slot\": 1}}], "        \
  "\"attributes\": {\"system\": {\"duration\": 60}}}"
#define R_OF(rank, times)                                             \
  "{\"version\": 1, \"execution\": {\"R_lite\": [{\"rank\": \"" #rank \
  "\", \"children\": "                                                \
  "{\"core\": \"0\"}}], \"nodelist\": [\"node" #rank "\"]" times "}}"

static const char* const kTwoNodes =
    GRAPH(ROOT ", " NODE(0, 1, 2) ", " NODE(1, 3, 4), LINKS(1, 2) ", " LINKS(3, 4));
static const char* const kThirdNode = GRAPH(ROOT ", " NODE(2, 5, 6), LINKS(5, 6));

/* Of the last call that gave them. */
static uint64_t id;
static bool reserved;
static int64_t at;
static double seconds;
static char placement[4096];

static void keep(char* text) {
  snprintf(placement, sizeof placement, "%s", text == NULL ? "NULL" : text);
  free(text);
}

static reapi_cli_ctx_t* two_nodes(const char* options) {
  reapi_cli_ctx_t* const ctx = reapi_cli_new();
  SUCCEEDS(reapi_cli_initialize(ctx, kTwoNodes, options));
  return ctx;
}

static int match(reapi_cli_ctx_t* ctx, match_op_t op, const char* jobspec) {
  char* text = NULL;
  const int status = reapi_cli_match(ctx, op, jobspec, &id, &reserved, &text, &at, &seconds);
  CHECK((status == 0) == (text != NULL));
  if (status == 0) keep(text);
  return status;
}

static bool has_mode(reapi_cli_ctx_t* ctx, uint64_t job, const char* wanted) {
  char* mode = NULL;
  if (reapi_cli_info(ctx, job, &mode, &reserved, &at, &seconds) < 0) return false;
  const bool is_equal = strcmp(mode, wanted) == 0;
  free(mode);
  return is_equal;
}

static bool has_message(reapi_cli_ctx_t* ctx, const char* part) {
  const char* const messages = reapi_cli_get_err_msg(ctx);
  const bool has_it = strstr(messages, part) != NULL;
  free((void*)messages);
  return has_it;
}

static void names_of_operations(void) {
  for (int op = MATCH_ALLOCATE; op < END_MATCH_OP_T; ++op) {
    CHECK(match_op_valid(op) && (int)match_op_from_string(match_op_to_string(op)) == op);
  }
  CHECK(match_op_from_string("allocate_orelse_reserve") == MATCH_ALLOCATE_ORELSE_RESERVE);
  CHECK(match_op_from_string("take") == MATCH_UNKNOWN && errno == ENOENT);
  CHECK(!match_op_valid(MATCH_UNKNOWN) && match_op_to_string(END_MATCH_OP_T) == NULL);
}

static void loading_and_messages(void) {
  reapi_cli_ctx_t* const ctx = reapi_cli_new();
  FAILS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)), EINVAL);
  FAILS(match(NULL, MATCH_ALLOCATE, JOBSPEC(1)), EINVAL);
  CHECK(reapi_cli_clone(ctx) == NULL && errno == EINVAL);
  FAILS(reapi_cli_initialize(ctx, "{\"graph\": 1}", "{\"load_format\": \"jgf\"}"), EPROTO);
  FAILS(reapi_cli_initialize(ctx, kTwoNodes, "{\"matcher_policy\": \"odd\"}"), EPROTO);
  CHECK(has_message(ctx, "ERROR"));
  reapi_cli_clear_err_msg(ctx);
  CHECK(!has_message(ctx, "ERROR") && has_message(NULL, "null"));
  SUCCEEDS(
      reapi_cli_initialize(ctx, kTwoNodes, "{\"load_format\": \"jgf\", \"reserve_vtx_vec\": 0}"));
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)));
  CHECK(strstr(placement, "\"graph\"") != NULL);
  FAILS(reapi_cli_stat(ctx, &at, &at, &at, &seconds, &seconds, &seconds, &seconds), ENOSYS);
  reapi_cli_destroy(ctx);
}

static void matching(void) {
  reapi_cli_ctx_t* const ctx =
      two_nodes("{\"load_format\": \"jgf\", \"matcher_policy\": \"high\"}");
  SUCCEEDS(match(ctx, MATCH_WITHOUT_ALLOCATING, JOBSPEC(2)));
  CHECK(id == UINT64_MAX && !reserved);
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)));
  CHECK(id == 1 && !reserved && at == 0 && seconds > 0 && strstr(placement, "/node1") != NULL);
  FAILS(match(ctx, MATCH_ALLOCATE, JOBSPEC(2)), EBUSY);
  FAILS(match(ctx, MATCH_ALLOCATE_W_SATISFIABILITY, JOBSPEC(2)), EBUSY);
  FAILS(match(ctx, MATCH_ALLOCATE_W_SATISFIABILITY, JOBSPEC(3)), ENODEV);
  FAILS(match(ctx, MATCH_ALLOCATE_ORELSE_RESERVE, JOBSPEC(3)), EBUSY);
  FAILS(match(ctx, MATCH_ALLOCATE, "version: ["), EINVAL);
  FAILS(match(ctx, MATCH_UNKNOWN, JOBSPEC(1)), EINVAL);
  SUCCEEDS(match(ctx, MATCH_WITHOUT_ALLOCATING_FUTURE, JOBSPEC(2)));
  CHECK(at == 60 && !reserved);

  char* text = NULL;
  SUCCEEDS(reapi_cli_match_allocate(ctx, true, JOBSPEC(2), &id, &reserved, &text, &at, &seconds));
  keep(text);
  CHECK(id == 6 && reserved && at == 60);
  CHECK(has_mode(ctx, 6, "RESERVED") && reserved && at == 60);
  SUCCEEDS(reapi_cli_match_with_jobid(ctx, MATCH_ALLOCATE, JOBSPEC(1), 1ULL << 60, &reserved, &text,
                                      &at, &seconds));
  keep(text);
  CHECK(has_mode(ctx, 1ULL << 60, "ALLOCATED"));

  bool satisfiable = false;
  SUCCEEDS(reapi_cli_match_satisfy(ctx, JOBSPEC(2), &satisfiable, &seconds));
  CHECK(satisfiable);
  FAILS(reapi_cli_match_satisfy(ctx, JOBSPEC(3), &satisfiable, &seconds), ENODEV);
  CHECK(!satisfiable);

  SUCCEEDS(reapi_cli_cancel(ctx, 1, false));
  CHECK(has_mode(ctx, 1, "CANCELED"));
  FAILS(reapi_cli_cancel(ctx, 1, false), ENOENT);
  SUCCEEDS(reapi_cli_cancel(ctx, 1, true));
  CHECK(!has_mode(ctx, 2, "") && errno == ENOENT);
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)));
  CHECK(id == 8);
  reapi_cli_destroy(ctx);
}

static void callers_of_earlier_fluxion(void) {
  reapi_cli_ctx_t* const ctx = two_nodes("{}");
  bool satisfiable = true;
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(3)));
  CHECK(id == 1 && placement[0] == '\0' && !reserved);
  SUCCEEDS(reapi_cli_match_satisfy(ctx, JOBSPEC(3), &satisfiable, &seconds));
  CHECK(!satisfiable);
  FAILS(match(ctx, MATCH_ALLOCATE, "version: ["), EINVAL);
  reapi_cli_destroy(ctx);
}

static void placements_from_elsewhere(void) {
  reapi_cli_ctx_t* const ctx = two_nodes("{\"load_format\": \"jgf\", \"match_format\": \"rv1\"}");
  const char* text = NULL;
  bool is_gone = true;
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(2)));
  SUCCEEDS(reapi_cli_partial_cancel(ctx, 1, R_OF(0, ""), false, &is_gone));
  CHECK(!is_gone);
  SUCCEEDS(reapi_cli_partial_cancel(ctx, 1, R_OF(1, ""), false, &is_gone));
  CHECK(is_gone && has_mode(ctx, 1, "CANCELED"));
  FAILS(reapi_cli_partial_cancel(ctx, 1, R_OF(1, ""), false, &is_gone), ENOENT);

  SUCCEEDS(reapi_cli_update_allocate(ctx, 20, placement, &at, &seconds, &text));
  keep((char*)text);
  FAILS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)), EBUSY);
  FAILS(reapi_cli_update_allocate(ctx, 20, placement, &at, &seconds, &text), EEXIST);
  FAILS(reapi_cli_update_allocate(ctx, 21, "{", &at, &seconds, &text), EINVAL);
  SUCCEEDS(reapi_cli_update_allocate(ctx, 21, R_OF(1, ", \"starttime\": 100, \"expiration\": 200"),
                                     &at, &seconds, &text));
  keep((char*)text);
  CHECK(at == 100 && has_mode(ctx, 21, "ALLOCATED") && !reserved);
  SUCCEEDS(match(ctx, MATCH_ALLOCATE_ORELSE_RESERVE, JOBSPEC(2)));
  CHECK(id == 3 && at == 200);
  FAILS(reapi_cli_partial_cancel(ctx, 3, R_OF(1, ""), false, &is_gone), ENOENT);
  reapi_cli_destroy(ctx);
}

static void statuses_and_copies(void) {
  reapi_cli_ctx_t* const ctx = two_nodes("{\"load_format\": \"jgf\"}");
  resource_status_t status = RESOURCE_UP;
  char* text = NULL;
  SUCCEEDS(reapi_cli_find(ctx, "status=down", NULL, &text));
  CHECK(text == NULL);
  SUCCEEDS(reapi_cli_set_status(ctx, "/cluster0/node1", RESOURCE_DOWN));
  CHECK(reapi_cli_get_rank_status(ctx, "1", &status) == 0 && status == RESOURCE_DOWN);
  SUCCEEDS(reapi_cli_find(ctx, "status=down", "rv1_nosched", &text));
  keep(text);
  CHECK(strstr(placement, "R_lite") != NULL && strstr(placement, "node1") != NULL);
  FAILS(reapi_cli_find(ctx, "status=down", "odd", &text), EINVAL);
  FAILS(reapi_cli_get_status(ctx, "/cluster0/node9", &status), EINVAL);
  FAILS(reapi_cli_set_status(ctx, "/cluster0", 7), EINVAL);
  FAILS(reapi_cli_get_rank_status(ctx, "0-1", &status), EINVAL);
  FAILS(reapi_cli_get_rank_status(ctx, "9", &status), EINVAL);

  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(1)));
  reapi_cli_ctx_t* const copy = reapi_cli_clone(ctx);
  FAILS(match(copy, MATCH_ALLOCATE, JOBSPEC(1)), EBUSY);
  SUCCEEDS(reapi_cli_set_rank_status(copy, "1,9", RESOURCE_UP));
  SUCCEEDS(reapi_cli_cancel(copy, 1, false));
  CHECK(reapi_cli_get_status(ctx, "/cluster0/node1", &status) == 0 && status == RESOURCE_DOWN);
  CHECK(has_mode(ctx, 1, "ALLOCATED"));
  reapi_cli_destroy(ctx);
  SUCCEEDS(match(copy, MATCH_WITHOUT_ALLOCATING, JOBSPEC(2)));
  SUCCEEDS(reapi_cli_set_rank_status(copy, "all", RESOURCE_DOWN));
  FAILS(match(copy, MATCH_ALLOCATE, JOBSPEC(1)), EBUSY);
  reapi_cli_destroy(copy);
}

static void growing_and_shrinking(void) {
  reapi_cli_ctx_t* const ctx = two_nodes("{\"load_format\": \"jgf\"}");
  SUCCEEDS(reapi_cli_add_subgraph(ctx, kThirdNode));
  SUCCEEDS(match(ctx, MATCH_WITHOUT_ALLOCATING, JOBSPEC(3)));
  SUCCEEDS(reapi_cli_remove_subgraph(ctx, "/cluster0/node0"));
  FAILS(match(ctx, MATCH_ALLOCATE, JOBSPEC(3)), EBUSY);
  SUCCEEDS(match(ctx, MATCH_ALLOCATE, JOBSPEC(2)));
  FAILS(reapi_cli_remove_subgraph(ctx, "/cluster0/node9"), EINVAL);
  FAILS(reapi_cli_add_subgraph(ctx, NULL), EINVAL);
  reapi_cli_destroy(ctx);
}

int main(void) {
  names_of_operations();
  loading_and_messages();
  matching();
  callers_of_earlier_fluxion();
  placements_from_elsewhere();
  statuses_and_copies();
  growing_and_shrinking();
  puts(failures == 0 ? "ok: reapi_cli" : "FAILED: reapi_cli");
  return failures == 0 ? 0 : 1;
}
