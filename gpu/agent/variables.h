/* The environment variables through which gpprof loads and instructs its GPU agents. */
#pragma once

#define AGENT_SAMPLING_VARIABLE "GPPROF_GPU"            /* auto, sample or trace */
#define AGENT_PERIOD_VARIABLE "GPPROF_GPU_PERIOD"       /* log2 of the cycles between PC samples, or auto */
#define AGENT_DRAIN_VARIABLE "GPPROF_GPU_DRAIN"         /* timer or callbacks */
#define AGENT_CUPTI_VARIABLE "GPPROF_CUPTI"             /* a library or its folder */
#define AGENT_FAULTS_VARIABLE "GPPROF_GPU_FAULTS"       /* set if unified memory's page faults are to be traced */
#define AGENT_WINDOW_VARIABLE "GPPROF_GPU_WINDOW"       /* set if cudaProfilerStart and cudaProfilerStop matter */
#define AGENT_NO_PYTHON_VARIABLE "GPPROF_GPU_NO_PYTHON" /* set if stacks are to have no Python frames */

#define OPENCL_LAYERS_VARIABLE "OPENCL_LAYERS"
#define OPENCL_DRIVERS_VARIABLE "OCL_ICD_FILENAMES"
/* The layer makes this file in the channel's folder once it is initialised. To have been loaded proves nothing. */
#define OPENCL_LAYER_MARK "opencl.initialised"
