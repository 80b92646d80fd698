#include "report/code/spin_loops.h"

#include "base/isa/effects.h"
#include "report/code/hot_bytes.h"

/* The whole instructions among the bytes kept for one address. */
typedef struct {
    IsaInstruction instructions[MOST_HOT_BYTES];
    IsaEffect effects[MOST_HOT_BYTES]; /* By instruction; zero unless it has exactly one effect. */
    unsigned count;
} Window;

static Window decode_window(Machine machine, HotBytes code)
{
    Window window = {0};
    IsaEffects effects;
    for (size_t at = 0; at < code.size; at += window.instructions[window.count++].length) {
        if (!isa_decode_effects(machine, code.bytes + at, code.size - at, &window.instructions[window.count], &effects))
            break;
        window.effects[window.count] = effects.count == 1 ? effects.list[0] : (IsaEffect){0};
    }
    return window;
}

static bool adds_one(const IsaEffect *effect)
{
    return isa_effect_is_step(effect) && effect->sum.offset == 1;
}

/* The bytes of a sample just after `pause` miss it, and before format 6 most samples are there. What follows it in
 * libgomp is the count of spins: add 1 to a register, compare it with another, and branch on equality. */
static bool counts_spins(const Window *window)
{
    enum { COMPARE_REGISTERS_BYTES = 3, SHORT_BRANCH_BYTES = 2 };
    const IsaInstruction *compare = &window->instructions[1], *branch = &window->instructions[2];
    return window->count >= 3 && adds_one(&window->effects[0]) && compare->purpose == PURPOSE_COMPARE &&
           compare->length == COMPARE_REGISTERS_BYTES && branch->on_equality && branch->length == SHORT_BRANCH_BYTES;
}

/* On AArch64 libgomp does not pause: its loop loads a 32-bit flag, counts, compares and branches, and that is all. */
static bool only_polls(const Window *window)
{
    enum { LOOP_BYTES = 24 };
    bool branches = false;
    for (unsigned i = 0; i < window->count; i++) {
        const IsaInstruction *instruction = &window->instructions[i];
        const IsaEffect *effect = &window->effects[i];
        bool is_branch = instruction->flow == FLOW_BRANCH,
             loads_flag = effect->kind == EFFECT_LOAD && effect->bits == 32;
        if (is_branch && instruction->distance < -instruction->length && instruction->distance >= -LOOP_BYTES)
            return true;
        if (!is_branch && !loads_flag && !adds_one(effect) && instruction->purpose != PURPOSE_COMPARE)
            return false;
        branches |= is_branch;
    }
    return branches;
}

bool spin_loop_is_at(const Profile *profile, const InstructionRow *instruction)
{
    Machine machine = hot_bytes_machine(profile) == MACHINE_AARCH64 ? MACHINE_AARCH64 : MACHINE_X86_64;
    Window window = decode_window(machine, hot_bytes_read(instruction));
    for (unsigned i = 0; i < window.count; i++)
        if (window.instructions[i].purpose == PURPOSE_PAUSE)
            return true;
    return machine == MACHINE_AARCH64 ? only_polls(&window) : counts_spins(&window);
}
