/* Usage: embeds LIBRARY CODE. Runs Python code through a library that it loads privately, on a second thread. With
 * LINKED, it has the interpreter from the start instead. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

void Py_Initialize(void);
int PyRun_SimpleString(const char *code);

static void *embed(void *data)
{
    char **argv = data;
#ifdef LINKED
    __typeof__(&Py_Initialize) initialize = Py_Initialize;
    __typeof__(&PyRun_SimpleString) run = PyRun_SimpleString;
#else
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        exit(2);
    __typeof__(&Py_Initialize) initialize = dlsym(library, "Py_Initialize");
    __typeof__(&PyRun_SimpleString) run = dlsym(library, "PyRun_SimpleString");
#endif
    initialize();
    exit(run(argv[2]) != 0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    return argc != 3 || pthread_create(&thread, NULL, embed, argv) != 0 || pthread_join(thread, NULL) != 0;
}
