/* Why the timer could not sample some of a program's processes. */
#pragma once
#include <stdbool.h>

#include "base/channel/sample_area.h"
#include "profile/builder.h"

/* A clause such as "it is a static program". */
const char *unsampled_cause_text(UnsampledCause cause);

typedef struct {
    char names[CAUSE_COUNT][sizeof(((Message *)0)->name)]; /* For each cause, the first process that had it. */
    bool has_others[CAUSE_COUNT];
} UnsampledCauses;

void unsampled_causes_note(UnsampledCauses *causes, const Message *message);

/* Gives each cause a notice, unless next to none of the run's CPU time is missing from `sampled_ns`. */
void unsampled_causes_report(const UnsampledCauses *causes, ProfileBuilder *builder, uint64_t sampled_ns);
