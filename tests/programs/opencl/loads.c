/* Opens the library argv[1] privately, as Python does, runs its `main` if it has one, and closes it. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return 1;
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(library, "main");
    return (run ? run(argc - 1, argv + 1) : 0) || dlclose(library) != 0;
}
