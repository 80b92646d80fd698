/* Gets the GPU agents into a program that is about to start. */
#pragma once
#include "cli/record/options.h"
#include "gpu/join/join.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

/* Where the CUDA agent and the OpenCL layer are, unless this build lacks them. The caller frees the path. */
char *agent_injection_path(void);
char *agent_injection_layer_path(void);

/* Their folder, which every build has, since the libraries that count calls are there too. The caller frees it. */
char *agent_injection_folder(void);

/* Whether that folder is missing, as when the program was copied alone. */
bool agent_injection_is_stranded(void);
#define STRANDED_CURE "run the bin/gpprof that is beside its lib/gpprof, or a link to it, and not a copy"

/* Takes `environment`, and returns it with what makes an ICD loader start the OpenCL layer; with `as_driver`,
 * one that has no layers too. */
char **agent_injection_add_layer(char **environment, const Receiver *receiver, bool as_driver);

/* Whether one has, in any process that was given the folder of `receiver`, which may be NULL. */
bool agent_injection_layer_began(const Receiver *receiver);

/* After the run: says so if the program used a driver that no agent could come before. */
void agent_injection_review(const RecordOptions *options, ProfileBuilder *builder, bool layer_began);

/* Returns the program's environment, which the caller frees. If an agent is in it, `receiver` is set to the channel
 * that feeds `join`; if it should be and is not, `builder` gets a notice. */
char **agent_injection_prepare(const RecordOptions *options, ProfileBuilder *builder, GpuJoin *join,
                               Receiver **receiver);
