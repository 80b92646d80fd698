/* Shows an export each piece of time as it enters an analysis, with what the call graph does not keep of it. */
#pragma once
#include "report/views/groups.h"

struct Tally;

typedef struct {
    const CallNode *node;
    const Group *group; /* NULL unless the report has groups. */
    uint64_t ns;        /* Within the filter's range. */
    /* One of these, or neither for time that has no stack. */
    const SampleRow *sample;
    const OperationTotalRow *total;
} Charge;

typedef struct {
    void *data;
    void (*charged)(void *data, struct Tally *tally, const Charge *charge);
    /* After a profile's last charge. */
    void (*tallied)(void *data, struct Tally *tally);
} TallyWatcher;
