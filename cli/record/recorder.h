/* Follows a program, with the sampler and the GPU agent feeding a recording. */
#pragma once
#include "cli/record/options.h"
#include "sampler/process/program.h"
#include "symbolizer/recording.h"

/* False if the program could not be started or attached to; whatever else fails, the program runs and the recording
 * gets a notice. Returns when the program ends, with `wait_status` as wait(2) sets it, or else when the recording's
 * window does. `wait_status` is then 0, and a program that gpprof started is the caller's, in `running`. */
bool recorder_run(const RecordOptions *options, Recording *recording, int *wait_status, Program **running,
                  GError **error);
