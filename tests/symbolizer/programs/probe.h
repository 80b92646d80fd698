/* A probe prints where it is called from: the link-time address, the compiler's own idea of the file and line, and
 * the name that the symbolizer should give. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
void probe(const char *file, int line, const char *name);
void probe_rarely(const char *file, int line, const char *name) __attribute__((cold));
extern volatile int opaque; /* Always 1, which the optimiser cannot know. */
#ifdef __cplusplus
}
#endif

/* The store keeps the call from becoming a jump. */
#define PROBE(name) (probe(__FILE__, __LINE__, name), opaque = 1)
#define PROBE_RARELY(name) (probe_rarely(__FILE__, __LINE__, name), opaque = 1)
#define INLINED inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
