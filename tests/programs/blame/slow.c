/* Usage: slow load|argument|look_up|divide|root MS
 * Each loop has one slow instruction in an inlined function, and then a fast one in another. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

enum { NODES = 1 << 23, TURNS = 100000 };

static unsigned table[NODES];

/* clang-format off */
static inline unsigned load(const unsigned *nodes, unsigned node) { return nodes[node]; } /* load */
static inline double divide(double value, double by) { return by / value; } /* divide */
static inline double root(double value) { return __builtin_sqrt(value); } /* root */
static inline unsigned next(unsigned node) { return node + 1; }
static inline unsigned get(const unsigned *value) { return *value; }
static inline unsigned look_up(unsigned long node, unsigned less) { return table[node] - less; } /* look_up */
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

NOINLINE static unsigned chase_arguments(const unsigned *nodes, unsigned node)
{
    for (int i = 0; i < TURNS; i++)
        node = next(nodes[node]) % NODES; /* argument */
    return node;
}

/* The getter loses its load here too, but not to the first instruction of look_up. */
NOINLINE unsigned look_up_often(const unsigned *ones, unsigned long node)
{
    for (int i = 0; i < TURNS; i++)
        node = look_up(node, get(ones + i)) % NODES;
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
    static unsigned ones[TURNS];
    static volatile double value = 1.2345, by = 3.21, result;
    unsigned node = 0;
    if (argc != 3)
        return 2;
    bool loads = strcmp(argv[1], "divide") != 0 && strcmp(argv[1], "root") != 0;
    for (unsigned i = 0; loads && i < NODES; i++)
        table[i] = i * 1664525U + 1013904222U;
    for (int i = 0; i < TURNS; i++)
        ones[i] = 1;
    for (double end = thread_ms() + strtod(argv[2], NULL); thread_ms() < end;) {
        if (strcmp(argv[1], "look_up") == 0)
            node = look_up_often(ones, node);
        else if (loads)
            node = (strcmp(argv[1], "load") == 0 ? chase : chase_arguments)(table, node);
        else
            result = strcmp(argv[1], "divide") == 0 ? divide_often(value, by) : root_often(value);
    }
    return node >= NODES || result < 0;
}
