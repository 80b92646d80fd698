#include "symbolizer/loop_lines.h"

enum { MOST_PROBES = 48, LEAST_SPACING = 4, MAX_LEVELS = 64 };

/* One level of an inline chain. Hashes serve, since they are only compared within one loop. */
typedef struct {
    guint function, file;
    uint32_t line, function_line;
} Level;

typedef struct {
    guint count;
    Level levels[MAX_LEVELS]; /* Outermost first. */
} Chain;

static guint hash_of(const char *text)
{
    return text ? g_str_hash(text) : 0;
}

static void describe(RemoteNames *names, uint64_t address, Chain *chain)
{
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(CodeLocation));
    remote_names_describe(names, address, locations);
    chain->count = MIN(locations->len, MAX_LEVELS);
    for (guint i = 0; i < chain->count; i++) {
        const CodeLocation *location = &g_array_index(locations, CodeLocation, locations->len - 1 - i);
        chain->levels[i] = (Level){hash_of(location->signature ? location->signature : location->name),
                                   hash_of(location->file), location->line, location->function_line};
    }
}

/* How many levels of `chain` are in the same inlined calls as `test`. */
static guint levels_in_common(const Chain *chain, const Chain *test)
{
    guint count = 0;
    while (count < MIN(chain->count, test->count) && chain->levels[count].function == test->levels[count].function &&
           (count == 0 || chain->levels[count - 1].line == test->levels[count - 1].line))
        count++;
    return count;
}

/* The innermost call that has the loop's test and most of its code. Optimisers mix a little of a caller's code in. */
static guint find_level(const Chain *probes, guint count, const Chain *test)
{
    guint sharing[MAX_LEVELS + 1] = {0}, level = test->count;
    for (guint i = 0; i < count; i++)
        sharing[levels_in_common(&probes[i], test)]++;
    for (guint within = sharing[level]; level > 1 && 4 * within < 3 * count;)
        within += sharing[--level];
    return level - 1;
}

/* 0 unless the chain is in the loop's function, and in its file. */
static uint32_t line_at(const Chain *chain, const Chain *test, guint level)
{
    if (levels_in_common(chain, test) <= level)
        return 0;
    const Level *at = &chain->levels[level], *home = &test->levels[level];
    /* Compilers give the function's own line to code that they add, such as reloads. */
    return at->file == home->file && (at->line > at->function_line || home->line <= at->function_line) ? at->line : 0;
}

/* The address before the loop, and then addresses in it. Loops of one nest share many. */
static GArray *list_probes(const LoopRangeRow *ranges, size_t count)
{
    uint64_t bytes = 0, spacing = LEAST_SPACING, before = ranges->address - 1;
    for (size_t i = 0; i < count; i++)
        bytes += ranges[i].end_address - ranges[i].address;
    while (bytes / spacing > MOST_PROBES)
        spacing *= 2;
    GArray *probes = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(uint64_t)), before);
    for (const LoopRangeRow *range = ranges; range < ranges + count; range++)
        for (uint64_t at = range->address + -range->address % spacing; at < range->end_address; at += spacing)
            g_array_append_val(probes, at);
    return probes;
}

/* A test on an early line is the loop's own statement, and the few lines before it are of code that was moved in. */
static void set_lines(LoopLinesRow *row, const GArray *lines, uint32_t test_line)
{
    guint earlier = 0, later = 0;
    row->first_line = row->last_line = test_line;
    ELEMENT_FOR_EACH (uint32_t, line, lines) {
        earlier += *line < test_line;
        later += *line > test_line;
        row->first_line = row->first_line ? MIN(row->first_line, *line) : *line;
        row->last_line = MAX(row->last_line, *line);
    }
    if (test_line && later > 4 * earlier)
        row->first_line = test_line;
}

LoopLinesRow loop_lines_find(RemoteNames *names, const LoopRangeRow *ranges, size_t count, uint64_t test_address)
{
    g_autoptr(GArray) addresses = list_probes(ranges, count);
    g_array_append_val(addresses, test_address);
    remote_names_fetch(names, addresses);
    g_autofree Chain *chains = g_new(Chain, addresses->len);
    for (guint i = 0; i < addresses->len; i++)
        describe(names, g_array_index(addresses, uint64_t, i), &chains[i]);
    const Chain *test = &chains[addresses->len - 1];
    guint level = find_level(chains + 1, addresses->len - 1, test);

    /* Instructions with no line of their own have that of the code before them, which at the start is not the loop's.
     */
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t line_before = line_at(chains, test, level);
    for (guint i = 1; i < addresses->len; i++) {
        uint32_t line = line_at(&chains[i], test, level);
        if (line && (line != line_before || lines->len))
            g_array_append_val(lines, line);
    }
    LoopLinesRow row = {.level = level};
    set_lines(&row, lines, test->levels[level].line);
    return row;
}
