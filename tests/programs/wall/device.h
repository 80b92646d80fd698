/* The little that patterns.c needs of a device, so that it runs on CUDA and on OpenCL alike. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { QUEUES = 4 };

/* Queues are dealt out over the devices. */
void device_open(void);

/* Makes another context, or builds the program again. */
void device_set_up_again(void);

/* These two run the kernels `brief` and `lengthy`, for very roughly that long. */
void device_launch_brief(int queue, int microseconds);
void device_launch_lengthy(int queue, int microseconds);
void device_wait(int queue);

#ifdef __cplusplus
}
#endif
