/* Fills a machine with copies of a job, asks why no more fit, and makes room for one.
 *
 *   cc embed.c $(pkg-config --cflags --libs resource-query) -o embed
 *   ./embed kube-high-lod.graphml pod.yaml
 */
#include <inttypes.h>
#include <resource-query.h>
#include <stdio.h>
#include <stdlib.h>

struct buffer {
  char* data;
  size_t size;
};

static struct buffer read_file(const char* path) {
  enum { STEP = 1 << 16 };
  struct buffer buffer = {NULL, 0};
  FILE* file = fopen(path, "rb");
  while (file != NULL && !ferror(file)) {
    if (feof(file)) {
      fclose(file);
      return buffer;
    }
    buffer.data = realloc(buffer.data, buffer.size + STEP);
    if (buffer.data == NULL) break;
    buffer.size += fread(buffer.data + buffer.size, 1, STEP, file);
  }
  perror(path);
  exit(1);
}

/* Shows a call's warnings, and stops at an error. */
static int checked(rq_engine* engine, int status) {
  for (size_t i = 0; rq_warning(engine, i) != NULL; ++i) {
    fprintf(stderr, "warning: %s\n", rq_warning(engine, i));
  }
  if (status != RQ_ERROR) return status;
  fprintf(stderr, "%s\n", rq_last_error(engine));
  exit(1);
}

static int allocate(rq_engine* engine, struct buffer job, int64_t* id) {
  return checked(engine, rq_match(engine, "allocate", job.data, job.size, id, NULL));
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MACHINE JOBSPEC\n", argv[0]);
    return 2;
  }
  const struct buffer machine = read_file(argv[1]);
  const struct buffer job = read_file(argv[2]);

  rq_engine* engine = rq_new();
  checked(engine, rq_set_option(engine, "match-format", "pretty_simple"));
  checked(engine, rq_load(engine, machine.data, machine.size));
  free(machine.data);

  /* A job that books nothing would fit for ever. */
  enum { MOST = 100000 };
  int count = 0;
  while (count < MOST && allocate(engine, job, NULL) == RQ_OK) ++count;
  printf("%d jobs fit\n", count);

  checked(engine, rq_explain(engine, "text", job.data, job.size));
  fputs(rq_output(engine, NULL), stdout);

  if (count > 0) {
    int64_t id = 0;
    checked(engine, rq_cancel(engine, 1));
    if (allocate(engine, job, &id) == RQ_OK) {
      printf("job %" PRId64 " takes the place of job 1:\n%s", id, rq_output(engine, NULL));
    }
  }

  checked(engine, rq_statistics(engine));
  puts(rq_output(engine, NULL));

  rq_free(engine);
  free(job.data);
  return 0;
}
