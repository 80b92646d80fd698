/* Usage: slow load|divide|root MS
 * Each loop has one slow instruction in an inlined function, and then a fast one in another. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

enum { NODES = 1 << 23, TURNS = 100000 };

/* clang-format off */
static inline unsigned load(const unsigned *nodes, unsigned node) { return nodes[node]; } /* load */
static inline double divide(double value, double by) { return by / value; } /* divide */
static inline double root(double value) { return __builtin_sqrt(value); } /* root */
static inline unsigned next(unsigned node) { return node + 1; }
/* clang-format on */

/* The barrier keeps the loop from being unrolled. */
static inline unsigned count(unsigned turn)
{
    __asm__ volatile("" : "+r"(turn));
    return turn + 1;
}

NOINLINE static unsigned chase(const unsigned *nodes, unsigned node)
{
    for (int i = 0; i < TURNS; i++)
        node = next(load(nodes, node)) % NODES;
    return node;
}

NOINLINE static double divide_often(double value, double by)
{
    for (unsigned i = 0; i < TURNS; i = count(i))
        value = divide(value, by);
    return value;
}

NOINLINE static double root_often(double value)
{
    for (unsigned i = 0; i < TURNS; i = count(i))
        value = root(value);
    return value;
}

int main(int argc, char **argv)
{
    static unsigned nodes[NODES];
    static volatile double value = 1.2345, by = 3.21, result;
    unsigned node = 0;
    if (argc != 3)
        return 2;
    bool loads = strcmp(argv[1], "load") == 0;
    for (unsigned i = 0; loads && i < NODES; i++)
        nodes[i] = i * 1664525U + 1013904222U;
    for (double end = thread_ms() + strtod(argv[2], NULL); thread_ms() < end;) {
        if (loads)
            node = chase(nodes, node);
        else
            result = strcmp(argv[1], "divide") == 0 ? divide_often(value, by) : root_often(value);
    }
    return node >= NODES || result < 0;
}
