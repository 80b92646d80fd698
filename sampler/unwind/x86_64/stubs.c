#include "sampler/unwind/processor.h"

/* Linkers and the C library give their stubs unwind rules. */
UnwindRule *processor_rule_of_stub(G_GNUC_UNUSED const ProcessCode *code, G_GNUC_UNUSED uint64_t pc)
{
    return NULL;
}
