/* The finding that the program makes a system call for every few bytes that it reads or writes. */
#include <math.h>

#include "report/advice/host_rule.h"
#include "report/gpu/figures.h"

enum { TINY_BYTES = 512, LEAST_CALLS = 10000 };
/* What a call may well cost, for a profile that has its system time only as a sum. */
static const double USUAL_CALL_NS = 1000;
/* The least that a call costs, and the most that a byte of a large transfer does. */
static const double LEAST_CALL_NS = 30, MOST_BYTE_NS = 20;

/* Of the profiles whose reads, or whose writes, are tiny. */
typedef struct {
    HostLines lines;
    double calls, bytes;
    double unsampled_ns, likely_unsampled_ns;
} Transfers;

typedef struct {
    Transfers reads, writes;
} TinyIo;

static bool is_read(const Profile *profile, const FunctionRow *function)
{
    return host_is_system_call(profile, function, LIST("read", "readv", "pread", "pread64", "preadv", "preadv64"));
}

static bool is_write(const Profile *profile, const FunctionRow *function)
{
    return host_is_system_call(profile, function,
                               LIST("write", "writev", "pwrite", "pwrite64", "pwritev", "pwritev64"));
}

/* Where the kernel is not sampled, the samples in the C library's side of the calls still give the line. */
static void add_transfers(Transfers *transfers, const HostInput *input, uint64_t calls, uint64_t bytes,
                          bool (*is_call)(const Profile *, const FunctionRow *))
{
    if (calls < LEAST_CALLS || bytes / calls >= TINY_BYTES)
        return;
    const bool *in_call = host_mark_stacks(input, is_call);
    double all_ns = 0, users_ns = 0;
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        if (!in_call[sample->stack] || sample->flags & SAMPLE_BLOCKED)
            continue;
        all_ns += (double)sample->weight_ns;
        users_ns += host_lines_add(&transfers->lines, input, sample) ? (double)sample->weight_ns : 0;
    }
    transfers->calls += (double)calls;
    transfers->bytes += (double)bytes;
    const RunRow *run = profile_run(input->profile);
    if (run->kernel_sampled || users_ns == 0)
        return;
    transfers->unsampled_ns += (double)run->system_ns;
    transfers->likely_unsampled_ns += MIN((double)run->system_ns, USUAL_CALL_NS * (double)calls) * users_ns / all_ns;
}

static void add(void *state, const HostInput *input)
{
    TinyIo *io = state;
    const RunRow *run = profile_run(input->profile);
    add_transfers(&io->reads, input, run->read_calls, run->read_bytes, is_read);
    add_transfers(&io->writes, input, run->write_calls, run->write_bytes, is_write);
}

/* Only the mean size is known. So another line may make the many calls, while this one moves the bytes in a few. */
static bool may_be_large_transfers(const Transfers *transfers, const HostLine *worst)
{
    bool has_rival = false;
    ARRAY_FOR_EACH (const HostLine, line, transfers->lines.lines)
        has_rival |= line != worst && (double)line->ns >= LEAST_CALL_NS * transfers->calls;
    return has_rival && !transfers->unsampled_ns && (double)worst->ns <= MOST_BYTE_NS * transfers->bytes;
}

static void judge_transfers(const Transfers *transfers, HostJudge *judge, const char *noun, const char *remedy,
                            const char *python_remedy)
{
    Saving saving =
        host_saving_with_sum(judge, transfers->lines.cost, transfers->likely_unsampled_ns, transfers->unsampled_ns);
    uint64_t function_ns;
    const HostLine *worst = host_lines_worst(&transfers->lines, &function_ns);
    if (!worst || may_be_large_transfers(transfers, worst))
        return;
    Finding *finding = host_judge_add(judge, "tiny_io", saving, worst->at, FROM_KERNEL);
    if (!finding)
        return;
    finding->title = g_strdup_printf("Tiny %s in %s%s", noun, worst->at.function->name,
                                     function_ns >= host_cost_ns(transfers->lines.cost) / 2 ? "" : " and others");
    finding->evidence = g_strdup_printf("The program made %s %s, each a system call, of %.0f byte%s on average.",
                                        figure_grouped_count((uint64_t)transfers->calls).text, noun,
                                        transfers->bytes / transfers->calls,
                                        lround(transfers->bytes / transfers->calls) == 1 ? "" : "s");
    finding->remedy = host_remedy(finding, remedy, python_remedy);
}

static void judge_io(void *state, HostJudge *judge)
{
    const TinyIo *io = state;
    judge_transfers(&io->reads, judge, "reads", "Read through a buffer, as fread does, or in pieces of 64 KB or more.",
                    "Read through a buffer, as open does without buffering=0, or in pieces of 64 KB or more.");
    judge_transfers(&io->writes, judge, "writes",
                    "Write through a buffer and flush it seldom: not at each record, nor with std::endl.",
                    "Write through a buffer and flush it seldom: no flush=True, buffering=0, -u or PYTHONUNBUFFERED.");
}

const HostRule TINY_IO_RULE = {sizeof(TinyIo), add, judge_io};
