/* Tries the NVIDIA driver and CUPTI as the agent would meet them. It needs no CUDA headers. Both libraries stay loaded
 * and may crash, so this is for a process of its own; `step` tells how far it got. */
#pragma once
#include <limits.h>

typedef enum { TRIAL_LOAD_DRIVER, TRIAL_START_DRIVER, TRIAL_LOAD_CUPTI, TRIAL_START_CUPTI, TRIAL_DONE } CudaTrialStep;

typedef struct {
    const char *chosen_cupti; /* The only input: as for cupti_search. */

    CudaTrialStep step; /* The step that failed, unless all were done. */
    int result;         /* The CUresult or CUptiResult that it failed with, if any. */
    char failure[512];  /* Why it failed, if there is no `result`; empty if no library was found. */

    int driver_version, device_count;
    char device_name[256];
    char cupti_path[PATH_MAX];
    unsigned cupti_version;
    const char *missing_counter_library; /* Static, or NULL. */
} CudaTrial;

/* `trial` starts as zeros, but for its input. */
void cuda_trial_run(CudaTrial *trial);
