#include "report/code/spin_loops.h"

#include "base/isa/a64.h"
#include "report/code/hot_bytes.h"

/* Samples land just after `pause`, which the stored bytes then miss. What follows it in libgomp is the count of spins:
 * add $1 to a register, compare it with another, and branch. */
static bool is_x86_64_spin_loop(const char *hex)
{
    for (size_t at = 0; hex[at] && hex[at + 1]; at += 2)
        if (g_str_has_prefix(hex + at, "f390"))
            return true;
    return g_pattern_match_simple("4?83c?014?39??74*", hex) || g_pattern_match_simple("4?83c?014?39??75*", hex);
}

static bool polls_or_counts(uint32_t word)
{
    bool loads_flag = a64_matches(word, 0xffc00000, 0xb9400000) || a64_matches(word, 0xfffffc00, 0x88dffc00);
    bool adds_one = a64_matches(word, 0xfffffc00, 0x91000400),
         compares = a64_matches(word, 0x3b00001f, 0x2b00001f) || a64_matches(word, 0x3f00001f, 0x3100001f);
    return loads_flag || adds_one || compares;
}

/* libgomp has no instruction for it there: its loop loads a flag, counts, compares and branches, and that is all. */
static bool is_aarch64_spin_loop(HotBytes code)
{
    enum { LOOP_INSTRUCTIONS = 6 };
    const uint32_t yield = 0xd503203f, wait_for_event = 0xd503205f, barrier = 0xd5033fdf;
    bool only_polls = true, branches = false;
    for (size_t at = 0; at + A64_BYTES <= code.size; at += A64_BYTES) {
        uint32_t word = a64_word(code.bytes + at);
        int64_t distance;
        bool is_branch = a64_is_conditional_branch(word, &distance);
        if (word == yield || word == wait_for_event || word == barrier ||
            (only_polls && is_branch && distance < 0 && -distance < LOOP_INSTRUCTIONS))
            return true;
        only_polls &= is_branch || polls_or_counts(word);
        branches |= is_branch;
    }
    return only_polls && branches;
}

bool spin_loop_is_at(const Profile *profile, const InstructionRow *instruction)
{
    return hot_bytes_machine(profile) == MACHINE_AARCH64 ? is_aarch64_spin_loop(hot_bytes_read(instruction))
                                                         : is_x86_64_spin_loop(instruction->hex);
}
