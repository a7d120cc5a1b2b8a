/* Runs tests one after another. Standard input has, for each, these words:

     its index in backstop_tests;
     ARGUMENTS arguments;
     how many values it observes;
     the address of WINDOW bytes to print afterwards, or 0;
     how many bytes to set first, and an address and a value for each.

   Each test that returns gets a line: its result, what it observed, and the window. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, \
                   word g, word h, word i, word j, word k, word l

extern word (*const backstop_tests[])(PARAMETERS);
extern char backstop_arena[];

static struct {
  word index, arguments[ARGUMENTS], observed, window, bytes;
} test;
static word seen[ARGUMENTS], has_seen, result;
/* Volatile, so that checks come one at a time. Together they would need a preserved register for
   themselves, which would then hold no mark. */
static volatile word is_spoilt;

/* So many values at once fill every register that the compiler has. */
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH(f) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3) EIGHT(f, 4)
#define MARK(n) marks[n] = ~(word)n;
#define LOAD(n) word mark##n = marks[n];
#define CHECK(n) is_spoilt |= mark##n ^ marks[n];
static volatile word marks[48];

word backstop_observe(PARAMETERS) {
  word all[ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k, l};
  /* A test that calls more than once passes the same each time. */
  for (int n = 0; n < ARGUMENTS; n++) {
    if (has_seen) is_spoilt |= seen[n] ^ all[n];
    seen[n] = all[n];
  }
  has_seen = 1;
  is_spoilt |= (word)__builtin_dwarf_cfa() % _Alignof(max_align_t);
  EACH(LOAD)
  EACH(CHECK)
  return ~test.index;
}

/* Gives the test's result, unless the test breaks the calling convention. Its caller keeps nothing
   in a register or on the stack, which a wrong test may spoil. */
__attribute__((noinline)) word backstop_call(void) {
  static const word *const v = test.arguments;
  /* The frame pointer is preserved too, but no mark is ever put there. */
  static volatile word frame;
  frame = (word)__builtin_frame_address(0);
  is_spoilt = has_seen = 0;
  EACH(LOAD)
  result = backstop_tests[test.index](v[0], v[1], v[2], v[3], v[4], v[5],
                                      v[6], v[7], v[8], v[9], v[10], v[11]);
  is_spoilt |= frame ^ (word)__builtin_frame_address(0);
  EACH(CHECK)
  return is_spoilt ? 0 : result;
}

/* Stands in for a test, to learn where the stack pointer is when one is called. */
word backstop_probe(PARAMETERS) { return (word)__builtin_dwarf_cfa(); }

static void run_all(void) {
  /* Time on the processor, so that a busy machine is not taken for a hang. */
  static const struct itimerval limit = {{0, 0}, {SECONDS, 0}};
  while (fread(&test, sizeof test, 1, stdin)) {
    for (word byte[2]; test.bytes-- && fread(byte, sizeof byte, 1, stdin);)
      *(volatile unsigned char *)byte[0] = byte[1];
    setitimer(ITIMER_PROF, &limit, 0);
    printf("%jx", (uintmax_t)backstop_call());
    for (word n = 0; n < test.observed; n++) printf(" %jx", (uintmax_t)seen[n]);
    for (int n = 0; test.window && n < WINDOW; n++)
      printf(" %x", ((volatile unsigned char *)test.window)[n]);
    puts("");
    fflush(stdout);
  }
}

/* The tests run on a stack at a known address, since their values depend on the frame's. */
int main(void) {
  static const struct rlimit no_core = {0, 0};
  static ucontext_t outer, inner;
  EACH(MARK)
  setrlimit(RLIMIT_CORE, &no_core);
  if ((word)backstop_arena != ARENA || getcontext(&inner)) return 1;
  inner.uc_stack.ss_sp = backstop_arena;
  inner.uc_stack.ss_size = ARENA_BYTES;
  inner.uc_link = &outer;
  makecontext(&inner, run_all, 0);
  return swapcontext(&outer, &inner) != 0;
}
