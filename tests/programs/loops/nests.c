/* nests MS NAME...: runs each named nest for that much CPU time, all in the one function, and prints the nest's first
 * and last lines with the seconds that a timer around it shows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

typedef struct {
    double x, y, z;
} Point;

typedef struct {
    double mass, rest[39];
} Body;

typedef struct Node {
    struct Node *next;
    double value, rest[30];
} Node;

enum { TILE = 32, SHORT = 1000, NODES = 20000 };

static volatile int side = 1000, length = SHORT;
static double result;

static inline void scale(double *values, int count)
{
    for (int i = 0; i < count; i++) // INLINED
        values[i] = values[i] / 1.0001 + 1;
}

static NOINLINE double slow_call(double x)
{
    return exp(-x) + log(x + 2);
}

static Node *shuffled_list(int *indexes)
{
    Node *nodes = calloc(NODES, sizeof *nodes);
    for (int i = 0; i < NODES; i++)
        indexes[i] = (int)((7919L * i) % NODES);
    for (int i = 0; i + 1 < NODES; i++)
        nodes[indexes[i]].next = &nodes[indexes[i + 1]];
    return nodes;
}

// clang-format off
#define BEGIN(name) if (strcmp(nest, name) == 0) { int first = __LINE__; double start = thread_ms(); do {
#define END KEEP_MEMORY(); } while (thread_ms() < start + ms); printf("%s %d %d %f\n", nest, first, __LINE__, (thread_ms() - start) / 1e3); }
#define KEEP_MEMORY() __asm__ volatile("" ::: "memory")
#define REPEAT for (int pass = 0; pass < 500; pass++, ({ KEEP_MEMORY(); }))

static NOINLINE void run(const char *nest, double ms, double *a, double *b, Node *list, const int *indexes) // NOLINT
{
    long n = side;
    int m = length;
    BEGIN("columns")
        for (long j = 0; j < n; j++, ({ KEEP_MEMORY(); }))
            for (long i = 0; i < n; i++) // COLUMNS
                a[i * n + j] += 0.5 * b[i * n + j];
    END
    BEGIN("divide")
        REPEAT
            for (int i = 0; i < m; i++) // DIVIDE
                a[i] = (a[i] + 2) / (b[i] + 3);
    END
    BEGIN("recurrence")
        REPEAT
            for (int i = 1; i < m; i++) // RECURRENCE
                a[i] = a[i - 1] * 0.5 + b[i];
    END
    BEGIN("calls")
        REPEAT
            for (int i = 0; i < m; i++) // CALLS
                a[i] = slow_call(b[i]);
    END
    BEGIN("faults")
        char *fresh = malloc(64 << 20);
        for (long i = 0; i < 64 << 20; i += n) // FAULTS
            ((volatile char *)fresh)[i] = 1;
        free(fresh);
    END
    BEGIN("inlined")
        REPEAT
            scale(a, m);
        REPEAT
            scale(b, m);
    END
    BEGIN("sum")
        REPEAT {
            double sum = 0;
            for (int i = 0; i < m; i++) // SUM
                sum += a[i] * b[i];
            result = sum;
        }
    END
    BEGIN("bodies")
        REPEAT
            for (int i = 0; i < 20 * m; i++) // BODIES
                ((Body *)a)[i].mass += 1;
    END
    BEGIN("tiles")
        for (long row = 0; row + TILE <= n; row += TILE)
            for (long column = 0; column + TILE <= n; column += TILE)
                for (long i = row; i < row + TILE; i++)
                    for (long j = column; j < column + TILE; j++) // TILES
                        a[i * n + j] = b[j * n + i];
    END
    BEGIN("points")
        REPEAT
            for (int i = 0; i < 100 * m; i++) // POINTS
                ((Point *)a)[i].x += 1;
    END
    BEGIN("list")
        for (Node *node = list; node; node = node->next) // LIST
            node->value += 1;
    END
    BEGIN("gather")
        REPEAT
            for (int i = 0; i < m; i++) // GATHER
                a[i] += b[indexes[i]];
    END
    BEGIN("distant")
        REPEAT
            for (int i = m / 400; i < m; i++) // DISTANT
                a[i] = a[i - m / 400] * 0.5 + b[i];
    END
    BEGIN("prefix")
        REPEAT {
            double sum = 0;
            for (int i = 0; i < m; i++) // PREFIX
                a[i] = sum += b[i];
        }
    END
    BEGIN("random")
        REPEAT {
            unsigned state = pass;
            for (int i = 0; i < m; i++) // RANDOM
                a[i] = b[i] + 1e-9 * (state = state * 1664525 + 1013904223);
        }
    END
    BEGIN("stream")
        for (long i = 0; i < 4 * n * n; i++) // STREAM
            a[i] += b[i];
    END
}
// clang-format on

int main(int argc, char **argv)
{
    static int indexes[NODES];
    size_t count = 4 * (size_t)side * side;
    double *a = malloc(count * sizeof *a), *b = malloc(count * sizeof *b);
    Node *list = shuffled_list(indexes);
    memset(a, 0x3f, count * sizeof *a);
    memset(b, 0x3f, count * sizeof *b);
    for (int i = 2; i < argc; i++)
        run(argv[i], strtod(argv[1], NULL), a, b, list, indexes);
    free(a);
    free(b);
    free(list);
    return result < 0;
}
