#include "probe.h"

#include <link.h>
#include <stdio.h>

volatile int opaque = 1;

static void probe_print(void *return_address, const char *file, int line, const char *name)
{
    printf("%lx\t%s\t%d\t%s\n", (unsigned long)return_address - 1 - _r_debug.r_map->l_addr, file, line, name);
}

void probe(const char *file, int line, const char *name)
{
    probe_print(__builtin_return_address(0), file, line, name);
}

void probe_rarely(const char *file, int line, const char *name)
{
    probe_print(__builtin_return_address(0), file, line, name);
}
