/* Gets the GPU agents into a program that is about to start, through its environment. The CUDA driver and the ICD
 * loader load them, so a program that uses neither loads nothing. */
#pragma once
#include "base/system/library_lists.h"
#include "gpu/join/join.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

typedef enum { GPU_MODE_AUTO, GPU_MODE_SAMPLE, GPU_MODE_TRACE, GPU_MODE_OFF } GpuMode;

/* The agents' variables in gpu/agent/variables.h say what each means. A string is NULL for its default. */
typedef struct {
    GpuMode mode;
    const char *period, *drain, *cupti;
    bool faults, program_sets_window, python_is_off;
} InjectionOptions;

/* Returns the environment for `command`, which the caller frees. If it names an agent, `receiver` is set to the channel
 * that feeds `join`; if an agent that was wanted is left out, `builder` gets a notice. */
char **gpu_injection_prepare(const InjectionOptions *options, char *const *command, LibraryLists *libraries,
                             ProfileBuilder *builder, GpuJoin *join, Receiver **receiver);

/* Takes `environment`, and returns it with the variables that make an ICD loader start the OpenCL layer. With
 * `as_driver`, a loader that has no layers starts it too. */
char **gpu_injection_add_layer(char **environment, const Receiver *receiver, bool as_driver);

/* Whether the layer has started in any process that was given the folder of `receiver`, which may be NULL. */
bool gpu_injection_layer_began(const Receiver *receiver);

/* After the run: adds a notice if the program used a driver without its agent. */
void gpu_injection_review(const InjectionOptions *options, ProfileBuilder *builder, bool layer_began);
