/* The pass that leaves Python's functions where the interpreter ran them. It does nothing to a profile with none.
 *
 * The interpreter's frames fold into the function that called them, be it Python or an extension's, or into <Python
 * runtime> if there is none. The collector's become <garbage collector>, and importlib's <import>. A comprehension is
 * part of its function, as it is from 3.12. */
#pragma once
#include "profile/profile.h"

void python_frames_fold(Profile *profile);
