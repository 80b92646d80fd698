/* The sampling hardware of each device: it hears from the driver what runs, and notes the kernels to sample. */
#pragma once
#include <cupti_pcsampling.h>

#include "operation_queue.h"
#include "sample_plan.h"
#include "stall_reasons.h"

typedef struct {
    uint32_t period, sleep_ms;
    CUpti_PCSamplingCollectionMode mode;
    bool has_start_stop, has_reasons;
    bool is_left_out[COUNTER_COUNT];
    CUpti_PCSamplingData *buffer;
} SamplerSettings;

typedef struct {
    const SamplePlan *plan;
    const Site *site;
    uint32_t correlation_id, samples[SITE_STALLS];
} PcRecord;

typedef struct {
    /* The driver's threads use these. */
    _Atomic(CUcontext) context; /* NULL unless enabled */
    atomic_bool is_collecting, awaits_drain;
    OperationQueue kernels;
    /* Only PC sampling calls, which never overlap, use these. */
    SamplerSettings settings;
    PcRecord *records; /* decoded, and not yet handed over */
    size_t record_count, drains;
    uint64_t range_id;
    uint64_t sampled_until_ns; /* Earlier ticks are all taken, if kernels are packed onto the SMs. */
} Sampler;

Sampler *sampler_of(CUcontext context);

void sampler_note_load(CUmodule module);
void sampler_note_unload(CUcontext context);
void sampler_note_function(CUfunction function);
void sampler_note_launch(const Operation *operation);
void sampler_forget_context(CUcontext context);
