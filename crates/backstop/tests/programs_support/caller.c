/* The C side of the tests. It is built at -O2, with a table of cases after it.
 *
 * With no argument, each case runs in a process of its own and prints one line, so that a crash or
 * a hang is that case's alone. With a number, each case's calls are repeated for at least that many
 * milliseconds, and its line is the nanoseconds of processor time that they take once. */
#define _XOPEN_SOURCE 700
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef uintptr_t ptr;

/* Where the ABI leaves the upper bits of a narrow value open, C hands over junk in them. */
#if defined(__linux__) && !defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define GIVEN(type) u64
#else
#define GIVEN(type) type
#endif

/* On x86-64, code from Clang takes a narrow argument to be extended to 32 bits. */
#if defined(__linux__) && defined(__x86_64__)
#define TAKEN(type) __typeof__(+(type)0)
#else
#define TAKEN(type) type
#endif

/* The seconds of processor time that a case may take. */
#define PATIENCE 3

struct object {
  const char *name;
  const u8 *bytes;
  u64 size, alignment;
};

struct test {
  u64 (*const *calls)(void);
  const struct object *objects;
};

extern const struct test tests[];

#define TWELVE(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) \
  f(n##9) f(n##10) f(n##11)
#define LOAD(n) u64 kept##n = words[n];
#define STORE(n) words[n] = kept##n;
#define COMPARE(n) if (kept##n != words[n]) fail("a preserved register changed");

static volatile u64 words[320], passed;
static int timing;

static void fail(const char *cause) {
  printf("%s", cause);
  fflush(stdout);
  _exit(1);
}

static u64 mix(u64 hash, u64 value) { return hash * 31 + value; }

static u64 touch(u64 hash, ptr address) {
  hash = mix(hash, *(u8 *)address);
  *(u8 *)address = (u8)hash;
  return hash;
}

/* Ends each external procedure, with more live values than there are registers. */
__attribute__((noinline)) u64 leave(u64 hash) {
  volatile ptr frame = (ptr)__builtin_frame_address(0);
  if (frame % 16) fail("the stack is not aligned");
  if (!timing) {
    TWELVE(LOAD, 1) TWELVE(LOAD, 2) TWELVE(LOAD, 3)
    TWELVE(STORE, 1) TWELVE(STORE, 2) TWELVE(STORE, 3)
  }
  passed = mix(passed, hash) ^ 1;
  return hash;
}

/* Makes a call with a value in every preserved register, and the rest on the stack. */
__attribute__((noinline)) u64 guarded(u64 (*call)(void)) {
  TWELVE(LOAD, 1) TWELVE(LOAD, 2)
  u64 result = call();
  TWELVE(COMPARE, 1) TWELVE(COMPARE, 2)
  return result;
}

static void check(const struct test *test) {
  struct itimerval limit = {.it_value = {.tv_sec = PATIENCE}};
  setitimer(ITIMER_VIRTUAL, &limit, NULL);
  for (int i = 0; test->calls[i]; i++) {
    printf("result=%llx ", (unsigned long long)guarded(test->calls[i]));
    fflush(stdout);
  }
  printf("passed=%llx", (unsigned long long)passed);
  for (const struct object *object = test->objects; object->name; object++) {
    u64 hash = 0;
    if ((ptr)object->bytes % object->alignment) fail(" an object is not aligned");
    for (u64 i = 0; i < object->size; i++) hash = mix(hash, object->bytes[i]);
    printf(" %s=%llx", object->name, (unsigned long long)hash);
  }
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static void measure(const struct test *test, double least) {
  for (long rounds = 1;; rounds *= 2) {
    double start = nanoseconds();
    for (long round = 0; round < rounds; round++)
      for (int i = 0; test->calls[i]; i++) test->calls[i]();
    double taken = nanoseconds() - start;
    if (taken >= least && rounds > 1) {
      printf("%f", taken / rounds);
      return;
    }
  }
}

int main(int count, char **arguments) {
  struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  timing = count > 1;
  for (int i = 0; i < 320; i++) words[i] = 0x9e3779b97f4a7c15 * (i + 1);
  for (const struct test *test = tests; test->calls; test++) {
    int status;
    pid_t child = fork();
    if (child == 0) {
      if (timing) measure(test, atof(arguments[1]) * 1e6);
      else check(test);
      fflush(stdout);
      _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM) printf("it hung");
    else if (WIFSIGNALED(status)) printf("it crashed with signal %d", WTERMSIG(status));
    printf("\n");
    fflush(stdout);
  }
}
