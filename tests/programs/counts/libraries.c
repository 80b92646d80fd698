/* With -DWORK=NAME, a library whose constructor and `run` call NAME once each. With -DLINKED, a program that calls
 * `run` 5 times. Otherwise one that loads each library of the variable PLUGINS in turn, runs it and unloads it, 5 times
 * over, while another thread waits. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../spin.h"

#if defined WORK
static NOINLINE void WORK(void)
{
    KEEP_FRAME();
}

__attribute__((constructor)) static void prepare(void)
{
    WORK();
    KEEP_FRAME();
}

void run(void)
{
    WORK();
    KEEP_FRAME();
}
#elif defined LINKED
void run(void);

int main(void)
{
    for (int i = 0; i < 5; i++)
        run();
    return 0;
}
#else
static void *wait_for_exit(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    pthread_create(&(pthread_t){0}, NULL, wait_for_exit, NULL);
    const char *plugins = getenv("PLUGINS");
    for (int i = 0; plugins && i < 5; i++) {
        char *paths = strdup(plugins);
        for (char *path = strtok(paths, ":"); path; path = strtok(NULL, ":")) {
            void *library = dlopen(path, RTLD_NOW);
            ((void (*)(void))dlsym(library, "run"))();
            dlclose(library);
        }
        free(paths);
    }
    return 0;
}
#endif
