#include "sampler/timer/unsampled_causes.h"

enum { NOTABLE_NS = 10000000, NOTABLE_DIVISOR = 100 };

const char *unsampled_cause_text(UnsampledCause cause)
{
    static const char *const TEXTS[CAUSE_COUNT] = {
        [CAUSE_NO_PROGRAM] = "it is no program that the timer's agent can be loaded into",
        [CAUSE_STATIC] = "it is a static program, which cannot load the timer's agent",
        [CAUSE_OTHER_PROCESSOR] = "it is a 32-bit program or another processor's, which cannot load the timer's agent",
        [CAUSE_MUSL] = "it is built on musl, which cannot load the timer's agent",
        [CAUSE_OTHER_LINKER] = "the timer's agent needs a program that names the system's own dynamic linker",
        [CAUSE_PRIVILEGED] = "it is set-uid, set-gid or unreadable, or has file capabilities",
        [CAUSE_OTHER_USER] = "it runs as another user than gpprof",
        [CAUSE_OUT_OF_REACH] = "it runs in a root, namespace or sandbox from which the timer's agent is out of reach",
        [CAUSE_SECCOMP] = "it installed a seccomp filter, which could kill it for a timer's signal",
        [CAUSE_TRACED] = "it is being traced, and its tracer would see the timer's signals",
        [CAUSE_VALGRIND] = "it runs under valgrind",
        [CAUSE_MEMORY_LIMIT] = "its ulimit -v or -l leaves too little memory for the timer's agent",
        [CAUSE_NO_TIMER] = "it could not make a timer, for want of ulimit -i or of permission",
        [CAUSE_NO_PYTHON] = "it has no Python",
    };
    return TEXTS[cause];
}

void unsampled_causes_note(UnsampledCauses *causes, const Message *message)
{
    if (message->cause == CAUSE_NONE || message->cause >= CAUSE_COUNT)
        return;
    char *first = causes->names[message->cause];
    if (!*first)
        g_strlcpy(first, message->name, sizeof message->name);
    causes->has_others[message->cause] |= !g_str_equal(first, message->name);
}

void unsampled_causes_report(const UnsampledCauses *causes, ProfileBuilder *builder, uint64_t sampled_ns)
{
    const RunRow *run = profile_builder_run(builder);
    uint64_t cpu_ns = run->user_ns + (run->kernel_sampled ? run->system_ns : 0);
    if (cpu_ns <= sampled_ns + MAX(NOTABLE_NS, cpu_ns / NOTABLE_DIVISOR))
        return;
    for (UnsampledCause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes->names[cause][0])
            profile_builder_notice_about(
                builder, NOTICE_UNSAMPLED_PROGRAM, causes->names[cause], "The time of %s%s is <unsampled>, since %s.",
                causes->names[cause], causes->has_others[cause] ? ", among others," : "", unsampled_cause_text(cause));
}
