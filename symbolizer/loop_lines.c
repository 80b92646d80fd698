#include "symbolizer/loop_lines.h"

#include "base/key_sort.h"

enum { MOST_PROBES = 48, LEAST_SPACING = 4, MAX_LEVELS = 64, STRAY_PARTS = 5 };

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

static uint64_t line_key(const void *line, const void *unused G_GNUC_UNUSED)
{
    return *(const uint32_t *)line;
}

/* Whether the `beyond` lines past a gap are of code that was moved in, or shared with another part of the function. */
static bool is_stray(uint32_t gap, uint32_t widest_gap, guint beyond, guint all)
{
    return gap > widest_gap && beyond * STRAY_PARTS <= all;
}

/* The range grows from the test's line. A test ahead of most of the code is the loop's own statement, and so its first
 * line. Values come from earlier lines far more often than from later ones. */
static void set_lines(LoopLinesRow *row, GArray *probed, uint32_t test_line)
{
    key_sort(probed, line_key, NULL);
    const uint32_t *lines = (const uint32_t *)(void *)probed->data;
    guint count = probed->len, earlier = 0, later = 0;
    uint32_t first = test_line || !count ? test_line : lines[count / 2], last = first;
    for (guint i = 0; i < count; i++) {
        earlier += lines[i] < first;
        later += lines[i] > first;
    }
    for (guint left = test_line && later > earlier ? 0 : earlier; left > 0; first = lines[--left])
        if (is_stray(first - lines[left - 1], 2 + (last - first) / 4, left, count))
            break;
    for (guint left = later; left > 0; last = lines[count - left--])
        if (is_stray(lines[count - left] - last, 8 + (last - first), left, count))
            break;
    row->first_line = first;
    row->last_line = last;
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
