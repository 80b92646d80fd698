/* Tells the user of GPU work that CUPTI does not trace, if one of a process's kernels that can cause it has run. */
#pragma once
#include "gpu/join/stream.h"

typedef struct UntracedWork UntracedWork;

UntracedWork *untraced_work_create(void);
void untraced_work_destroy(UntracedWork *work);

/* Any bytes are safe. */
void untraced_work_add_image(UntracedWork *work, GBytes *image);

/* Once the process's operations are in the builder. */
void untraced_work_notice(const UntracedWork *work, const Stream *stream);
