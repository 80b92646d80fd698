/* Usage: late LIBRARY...
 * A program with no OpenMP of its own, which loads each library in turn and runs its `main`. */
#include <dlfcn.h>

#include "../spin.h"

NOINLINE static int run_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    int (*run)(void) = library ? dlsym(library, "main") : 0;
    int status = run ? run() : 2;
    KEEP_FRAME();
    return status;
}

int main(int argc, char **argv)
{
    int status = 0;
    for (int i = 1; i < argc && status == 0; i++)
        status = run_library(argv[i]);
    return status;
}
