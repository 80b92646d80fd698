/* Usage: late LAUNCHER LIBPYTHON ARGUMENT...: uses the GPU, and only then loads an interpreter and runs it. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *launcher = argc > 3 ? dlopen(argv[1], RTLD_NOW) : 0;
    if (!launcher)
        return 2;
    ((void (*)(long))dlsym(launcher, "launch"))(1);
    void *python = dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL);
    return python ? ((int (*)(int, char **))dlsym(python, "Py_BytesMain"))(argc - 2, argv + 2) : 2;
}
