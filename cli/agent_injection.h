/* Gets the GPU agent into a program that is about to start. */
#pragma once
#include "cli/record_options.h"
#include "gpu/join.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

/* Where the agent is, unless this build lacks it. The caller frees it. */
char *agent_injection_path(void);

/* Returns the program's environment, which the caller frees. If the agent is in it, `receiver` is set to the channel
 * that feeds `join`; if it should be and is not, `builder` gets a notice. */
char **agent_injection_prepare(const RecordOptions *options, ProfileBuilder *builder, GpuJoin *join,
                               Receiver **receiver);
