/* Kernels' time by line and instruction, divided in proportion to their PC samples. PC samples have no call path, so
 * they are not in the call tree. */
#pragma once
#include "report/views/instructions.h"
#include "report/views/lines.h"

/* For any GPU task, once it has its costs and its detail is finished. Time with no PC samples goes on a row with no
 * line. `time` is the index of the time metric. */
void kernel_add_lines(Lines *lines, const LocationTable *locations, const Function *task, guint time);

/* The compute capability of the devices that ran something; 0 if they differ, as a PC sample names no device. */
uint32_t kernel_capability(const Profile *profile);

/* Once the kernels' instructions have their stalls, if time is the metric that is shown. */
void kernel_divide_instructions(Instructions *instructions);
