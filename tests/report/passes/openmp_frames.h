/* The frames of stripped OpenMP runtimes, for made_stack. */
#pragma once

#define GOMP(offset) "libgomp.so.1+0x" #offset "@libgomp.so.1"
#define GOMP_OPEN "GOMP_parallel@libgomp.so.1"
#define GOMP_WORKER "clone3@libc.so.6;start_thread@libc.so.6;" GOMP(1000)
#define GOMP_BARRIER GOMP(2000)
#define GOMP_END GOMP(3000) ";" GOMP_BARRIER
#define GOMP_RUN_TASKS GOMP(4000)
/* What a recording has between the call that opens a region and a worker's own frames. */
#define AGENT "open_region@libgpprof-openmp.so"
#define GOMP_JOINED AGENT ";<OpenMP worker>;" GOMP_WORKER

#define KMP(offset) "libomp.so.5+0x" #offset "@libomp.so.5"
#define KMP_NAMED(name) #name "@libomp.so.5"
#define KMP_INVOKE KMP(3000) ";" KMP_NAMED(__kmp_invoke_microtask)
#define KMP_OPEN KMP_NAMED(__kmpc_fork_call) ";" KMP_NAMED(__kmp_fork_call) ";" KMP_INVOKE
#define KMP_THREAD "clone3@libc.so.6;start_thread@libc.so.6;" KMP(1000) ";" KMP(2000)
#define KMP_WORKER KMP_THREAD ";" KMP_INVOKE
#define KMP_JOINED KMP_NAMED(__kmpc_fork_call) ";" AGENT ";<OpenMP worker>;" KMP_WORKER
