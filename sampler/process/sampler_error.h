/* The domain of the errors of attaching and sampling. A code is 0 or an errno. */
#pragma once
#include <glib.h>

#define SAMPLER_ERROR g_quark_from_static_string("gpprof-sampler")
