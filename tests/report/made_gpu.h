/* Made profiles with whole GPUs: devices that have limits, shapes, extremes and API calls. */
#pragma once
#include <jansson.h>

#include "profile/builder.h"
#include "tests/report/made_profile.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

extern const DeviceRow MADE_HOPPER, MADE_OPENCL_GPU, MADE_OPENCL_CPU;

typedef struct {
    const char *name;
    const char *stack;       /* By default, main's line 10. */
    const DeviceRow *device; /* By default MADE_HOPPER. */
    ShapeRow shape;          /* It is a copy if it has `from_memory` or `to_memory`. */
    ProfileId thread;
    uint64_t count, each_ns, each_bytes;
} MadeWork;

/* Returns its total. */
OperationTotalRow made_work(MadeWork work);
void made_calls(const char *name, bool blocking, uint64_t count, uint64_t total_ns);

/* Of a finished analysis. Runs of spaces in the text are made one. */
char *made_text(const Analysis *analysis, void (*write)(const Analysis *, FILE *));
json_t *made_json(const Analysis *analysis);
