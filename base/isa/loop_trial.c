#include "base/isa/loop_trial.h"

#include "base/number_key.h"

/* Three points show that a step is constant. A branch's arms need more turns to be reached that often. */
enum { LEAST_VISITS = 3, TURNS_WITH_BRANCHES = 24 };

typedef struct {
    uint64_t first;
    int64_t step;
    int first_turn, visits;
    bool is_uneven;
} Series;

typedef struct {
    const LoopBody *body;
    const LoopMoment *moment;
    uint64_t seed, inventions;
    uint64_t places[ISA_PLACES];
    GHashTable *memory; /* What the run has stored. */
    int turn;
    Series *addresses, *tests, *registers;
} Run;

static uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 32;
}

/* Small, so that 32-bit arithmetic seldom wraps. */
static uint64_t made_up(const Run *run, uint64_t key)
{
    return scramble(scramble(key) + run->seed) % (1 << 24) + (1 << 12);
}

static uint64_t invent(Run *run)
{
    return made_up(run, ~run->inventions++);
}

static uint64_t low_bits(uint64_t value, unsigned bits)
{
    return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

static uint64_t with_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = bits ? UINT64_C(1) << (bits - 1) : 0;
    return bits ? (low_bits(value, bits) ^ sign) - sign : value;
}

static uint64_t evaluate(const Run *run, const IsaFormula *formula)
{
    uint64_t index = with_sign(run->places[formula->index], formula->index_bits);
    if (formula->factor != ISA_NO_REGISTER)
        index *= with_sign(run->places[formula->factor], formula->index_bits);
    return run->places[formula->base] + index * (uint64_t)formula->scale + (uint64_t)formula->offset;
}

static void observe(Series *series, int turn, uint64_t value)
{
    int turns = turn - series->first_turn;
    if (series->visits++ == 0) {
        series->first = value;
        series->first_turn = turn;
        return;
    }
    if (series->visits == 2 && turns > 0)
        series->step = (int64_t)(value - series->first) / turns;
    series->is_uneven |= value != series->first + (uint64_t)series->step * (uint64_t)turns;
}

static uint64_t load(const Run *run, uint64_t address, unsigned bytes)
{
    const LoopMoment *moment = run->moment;
    gpointer stored;
    uint64_t word;
    if (g_hash_table_lookup_extended(run->memory, NUMBER_KEY(address), NULL, &stored))
        word = (uintptr_t)stored;
    else if (!moment || !moment->read || !moment->read(moment->context, address, &word))
        word = made_up(run, address);
    return low_bits(word, 8 * bytes);
}

static bool uses(const IsaDataFlow *data, uint8_t place)
{
    for (const IsaUpdate *update = data->updates; update < data->updates + data->update_count; update++)
        if (update->place == place || update->value.base == place || update->value.index == place)
            return true;
    return false;
}

static void apply(Run *run, const IsaDataFlow *data, uint64_t address)
{
    unsigned words = uses(data, ISA_SECOND_MEMORY) ? 2 : 1, bytes = data->bytes / words;
    uint64_t values[MAX_UPDATES];
    for (unsigned i = 0; data->loads && data->update_count && i < words; i++)
        run->places[ISA_MEMORY + i] = data->has_address ? load(run, address + (uint64_t)i * bytes, bytes) : invent(run);
    for (unsigned i = 0; i < data->update_count; i++)
        values[i] = low_bits(evaluate(run, &data->updates[i].value), data->updates[i].bits);

    for (uint32_t left = (uint32_t)data->writes; left; left &= left - 1)
        run->places[__builtin_ctz(left)] = invent(run);
    if (data->compares)
        run->places[ISA_COMPARISON] = invent(run);
    if (data->stores)
        run->places[ISA_MEMORY] = invent(run);
    for (unsigned i = 0; i < data->update_count; i++) {
        const IsaUpdate *update = &data->updates[i];
        run->places[update->place] = update->place == ISA_COMPARISON ? with_sign(values[i], update->bits) : values[i];
    }
    for (unsigned i = 0; data->stores && data->has_address && i < words; i++)
        g_hash_table_insert(run->memory, NUMBER_KEY(address + (uint64_t)i * bytes),
                            NUMBER_KEY(run->places[ISA_MEMORY + i]));
}

static int compare_blocks(const void *a, const void *b)
{
    return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

/* From `instruction` to the end of its block. */
static void run_block(Run *run, guint instruction)
{
    const LoopBody *body = run->body;
    guint number = body->graph->instructions[instruction].block;
    const FlowBlock *block = &body->graph->blocks[number];
    const guint *blocks = (const guint *)(void *)body->blocks->data;
    const guint *found = bsearch(&number, blocks, body->blocks->len, sizeof number, compare_blocks);
    guint flow = body->first_flow[found - blocks] + instruction - block->first;
    for (; instruction < block->end; instruction++, flow++) {
        const IsaDataFlow *data = &g_array_index(body->flows, IsaDataFlow, flow);
        uint64_t own = body->graph->instructions[instruction].address + (run->moment ? run->moment->bias : 0);
        run->places[ISA_OWN_ADDRESS] = own;
        run->places[ISA_OWN_PAGE] = own & ~UINT64_C(0xfff);
        uint64_t address = data->has_address ? evaluate(run, &data->address) : 0;
        if (data->has_address)
            observe(&run->addresses[flow], run->turn, address);
        apply(run, data, address);
    }
    if (body->graph->instructions[block->end - 1].decoded.flow == FLOW_BRANCH && loop_body_exits_at(body, number))
        observe(&run->tests[flow - 1], run->turn, run->places[ISA_COMPARISON]);
}

/* Every block of a loop has a successor in it. The choice is the same in both runs. */
static guint next_block(const LoopBody *body, guint block, uint64_t steps)
{
    const FlowBlock *from = &body->graph->blocks[block];
    for (uint64_t choice = scramble(steps + 1) % from->successor_count;; choice++) {
        guint next = flow_successor(body->graph, from, choice % from->successor_count);
        if (loop_nest_contains(body->nest, body->loop, next))
            return next;
    }
}

static bool has_branches(const LoopBody *body)
{
    for (guint i = 0; i < body->blocks->len; i++) {
        guint block = g_array_index(body->blocks, guint, i);
        if (body->graph->blocks[block].successor_count > 1U + loop_body_exits_at(body, block))
            return true;
    }
    return false;
}

/* Returns the series of the addresses, of the tests and of the registers, in that order. */
static Series *run_loop(const LoopBody *body, const LoopMoment *moment, guint instruction, uint64_t seed)
{
    size_t count = body->flows->len;
    Series *all = g_new0(Series, 2 * count + ISA_REGISTERS);
    Run run = {body,
               moment,
               seed,
               .memory = g_hash_table_new(number_key_hash, NULL),
               .addresses = all,
               .tests = all + count,
               .registers = all + 2 * count};
    for (unsigned i = 0; i < ISA_REGISTERS; i++)
        run.places[i] = moment && i < moment->register_count ? moment->registers[i] : invent(&run);
    guint header = body->nest->loops[body->loop].header;
    int last_turn = has_branches(body) ? TURNS_WITH_BRANCHES : LEAST_VISITS;
    for (uint64_t steps = 0; run.turn <= last_turn; steps++) {
        run_block(&run, instruction);
        guint next = next_block(body, body->graph->instructions[instruction].block, steps);
        instruction = body->graph->blocks[next].first;
        if (next != header)
            continue;
        /* The first turn is only a part of one, and began with no comparison. */
        if (run.turn++ == 0)
            memset(all, 0, 2 * count * sizeof *all);
        for (unsigned i = 0; i < ISA_REGISTERS; i++)
            observe(&run.registers[i], run.turn, run.places[i]);
    }
    g_hash_table_unref(run.memory);
    return all;
}

static Progression agree(const Series *one, const Series *other)
{
    bool has_step = one->visits >= LEAST_VISITS && !one->is_uneven && !other->is_uneven && one->step == other->step;
    return (Progression){has_step, has_step && one->first == other->first, one->step,
                         one->first - (uint64_t)one->step * (uint64_t)one->first_turn};
}

LoopTrial *loop_trial_run(const LoopBody *body, const LoopMoment *moment)
{
    const FlowGraph *graph = body->graph;
    guint start = moment ? flow_graph_find(graph, moment->address) : FLOW_NONE;
    if (start == FLOW_NONE || graph->instructions[start].address != moment->address ||
        body->nest->loop_of[graph->instructions[start].block] != body->loop) {
        start = graph->blocks[body->nest->loops[body->loop].header].first;
        moment = NULL;
    }
    g_autofree Series *one = run_loop(body, moment, start, 1), *other = run_loop(body, moment, start, 2);
    size_t count = body->flows->len;
    LoopTrial *trial = g_new(LoopTrial, 1);
    trial->addresses = g_new(Progression, 2 * count);
    trial->tests = trial->addresses + count;
    for (size_t i = 0; i < 2 * count; i++)
        trial->addresses[i] = agree(&one[i], &other[i]);
    for (size_t i = 0; i < ISA_REGISTERS; i++)
        trial->registers[i] = agree(&one[2 * count + i], &other[2 * count + i]);
    return trial;
}

void loop_trial_destroy(LoopTrial *trial)
{
    if (trial)
        g_free(trial->addresses);
    g_free(trial);
}
