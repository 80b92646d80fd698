/* The functions that code from -pg and -finstrument-functions calls. */
#pragma once
#include <stdbool.h>

/* Unless it `counts`, they pass each call on to the C library's. `address` is that of the count area, or NULL. */
void hooks_start(bool counts, const char *address);
