#include "report/compare/hot_code.h"

#include "report/code/hot_bytes.h"

enum { NEAR_STEPS_BACK = 4, MOST_STEPS_BACK = 12 };

typedef struct {
    IsaInstruction code;
    IsaWork work;
} Instruction;

/* The whole instructions among the bytes kept for one address. */
typedef struct {
    Instruction instructions[MOST_HOT_BYTES];
    unsigned count;
} Window;

/* The code does not say how long SVE vectors are, but the name of the processor does. */
static VectorWidth sve_width(const Profile *profile)
{
    const char *name = profile_run(profile)->processor;
    if (!name || !g_str_has_suffix(name, "-bit SVE"))
        return WIDTH_128;
    return g_str_has_suffix(name, " 128-bit SVE")   ? WIDTH_128
           : g_str_has_suffix(name, " 256-bit SVE") ? WIDTH_256
                                                    : WIDTH_512;
}

static Window decode_window(const Profile *profile, const InstructionRow *row)
{
    HotBytes code = hot_bytes_read(row);
    Window window = {0};
    for (size_t at = 0; at < code.size; at += window.instructions[window.count++].code.length) {
        Instruction *next = &window.instructions[window.count];
        if (!isa_decode_work(hot_bytes_machine(profile), code.bytes + at, code.size - at, sve_width(profile),
                             &next->code, &next->work))
            break;
    }
    return window;
}

static gpointer address_key(const FrameRow *frame, int64_t offset)
{
    return PAIR_KEY(frame->module, (uint32_t)(frame->address + offset));
}

static bool closes_loop(const Instruction *instruction)
{
    return instruction->code.flow == FLOW_BRANCH && instruction->code.distance < 0;
}

/* Whether the code before and after the instruction is in one loop, as far as can be told. */
static bool runs_on(const Instruction *instruction)
{
    return instruction->code.flow == FLOW_NEXT || (instruction->code.flow == FLOW_BRANCH && !closes_loop(instruction));
}

/* Whether the instruction shows the code's vector width. Lanes of 128 bits do not: scalar code picks those out too, as
 * when it adds them up in order. */
static bool is_telling(const Instruction *instruction)
{
    return instruction->work.kind == WORK_ON_DATA ||
           (instruction->work.kind == WORK_ON_LANES && instruction->work.width > WIDTH_128);
}

/* The nearest preceding instructions vote, or failing those the first that shows a width. Returns the votes cast. */
static unsigned vote_behind(GHashTable *by_end, const FrameRow *frame, WidthVotes *votes)
{
    unsigned cast = 0;
    for (int64_t step = 0, offset = 0; step < (cast ? NEAR_STEPS_BACK : MOST_STEPS_BACK); step++) {
        const Instruction *previous = g_hash_table_lookup(by_end, address_key(frame, offset));
        if (!previous || !runs_on(previous))
            break;
        votes->counts[previous->work.width] += is_telling(previous);
        cast += is_telling(previous);
        offset -= previous->code.length;
    }
    return cast;
}

static WidthVotes vote(GHashTable *by_end, const FrameRow *frame, const Window *window)
{
    WidthVotes votes = {0};
    unsigned cast = vote_behind(by_end, frame, &votes), next = 0;
    const Instruction *ahead = window->instructions;
    bool uses_lanes = false;
    for (; next < window->count && runs_on(&ahead[next]); next++) {
        votes.counts[ahead[next].work.width] += is_telling(&ahead[next]);
        cast += is_telling(&ahead[next]);
        uses_lanes |= ahead[next].work.kind == WORK_ON_LANES;
    }
    if (cast > 0 || uses_lanes || window->count == 0)
        return votes;

    /* A loop whose result is at once folded across lanes is a vectorised reduction. Otherwise its end tells nothing. */
    bool ends_loop = next < window->count && closes_loop(&ahead[next]);
    for (next++; next < window->count && runs_on(&ahead[next]) && ahead[next].work.kind == WORK_NEUTRAL;)
        next++;
    if (ends_loop && next < window->count && ahead[next].work.kind == WORK_ON_LANES)
        votes.counts[ahead[next].work.width]++;
    else if (!ends_loop || g_hash_table_contains(by_end, address_key(frame, 0)))
        votes.counts[WIDTH_SCALAR]++;
    return votes;
}

WidthVotes *hot_code_widths(const Profile *profile)
{
    WidthVotes *widths = g_new0(WidthVotes, profile_count(profile, TABLE_FRAME) + 1);
    if (hot_bytes_machine(profile) == MACHINE_UNKNOWN)
        return widths;

    g_autoptr(GHashTable) by_end = g_hash_table_new_full(number_key_hash, NULL, NULL, g_free);
    PROFILE_FOR_EACH (InstructionRow, row, profile, TABLE_INSTRUCTION) {
        const FrameRow *frame = profile_frame(profile, row->frame);
        Window window = decode_window(profile, row);
        for (unsigned i = 0, end = 0; i < window.count; i++) {
            end += window.instructions[i].code.length;
            g_hash_table_insert(by_end, address_key(frame, end),
                                g_memdup2(&window.instructions[i], sizeof(Instruction)));
        }
    }
    PROFILE_FOR_EACH (InstructionRow, row, profile, TABLE_INSTRUCTION) {
        const FrameRow *frame = profile_frame(profile, row->frame);
        Window window = decode_window(profile, row);
        widths[row->frame] = vote(by_end, frame, &window);
    }
    return widths;
}
