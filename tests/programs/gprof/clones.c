/* At -O2, GCC makes scale.constprop.0 and guarded.part.0, whose symbols gprof passes over. */
#include <stdlib.h>

static volatile long sink;

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only GCC builds this. */
__attribute__((noipa)) void bystander(void)
{
    sink++;
}

__attribute__((noinline)) static void scale(long rounds, long factor)
{
    for (long i = 0; i < rounds; i++)
        sink += i * factor;
}

void guarded(long rounds)
{
    if (__builtin_expect(rounds <= 0, 1))
        return;
    for (long i = 0; i < rounds; i++) {
        sink += i;
        if (sink == -1)
            sink = random() % 3 + random() % 5 + random() % 7 + random() % 11 + random() % 13;
    }
}

static void (*volatile call_guarded)(long) = guarded;

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 10000000;
    bystander();
    for (int i = 0; i < 7; i++)
        scale(rounds, 3);
    for (int i = 0; i < 6; i++)
        call_guarded(i % 2 * rounds);
    if (argc > 2)
        guarded(argc - 3);
    return 0;
}
