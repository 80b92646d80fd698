/* Commands that finish out of order, on many threads, badly or never. Each mode is a function. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

enum { THREADS = 4, LAUNCHES = 300 };

SEPARATE void finished(cl_command_queue queue, int count)
{
    for (int i = 0; i < count; i++)
        launch(queue, churn, NULL, NULL);
    CHECK(clFinish(queue));
}

SEPARATE cl_event gated(cl_command_queue queue, int count)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    for (int i = 0; i < count; i++)
        launch(queue, churn, gate, NULL);
    return gate;
}

/* Overtakes a command that never runs. */
SEPARATE void unordered(void)
{
    cl_command_queue queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem other = clCreateBuffer(context, 0, 8, NULL, NULL);
    gated(queue, 1);
    for (int i = 0; i < 5; i++) {
        cl_event event;
        CHECK(clEnqueueFillBuffer(queue, other, "a", 1, 0, 8, 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
    }
}

static void *worker(void *shared)
{
    cl_command_queue own = make_queue(0);
    cl_kernel kernel = make_kernel(1);
    for (int i = 0; i < LAUNCHES; i++)
        launch(i % 2 ? own : shared, kernel, NULL, NULL);
    CHECK(clFinish(own));
    CHECK(clReleaseCommandQueue(own));
    return NULL;
}

static void threads(void)
{
    pthread_t workers[THREADS];
    cl_command_queue shared = make_queue(0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, worker, shared);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    CHECK(clFinish(shared));
}

static sem_t called_back;

static void follow_up(cl_event event, cl_int status, void *queue)
{
    (void)event;
    CHECK(status);
    launch(queue, churn, NULL, NULL);
    sem_post(&called_back);
}

static void callback(void)
{
    cl_command_queue first = make_queue(0), second = make_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL), event;
    sem_init(&called_back, 0, 0);
    launch(first, churn, gate, &event);
    CHECK(clSetEventCallback(event, CL_COMPLETE, follow_up, second));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    sem_wait(&called_back);
    CHECK(clFinish(second));
}

static void failure(void)
{
    cl_command_queue queue = make_queue(0);
    finished(queue, 2);
    CHECK(clSetUserEventStatus(gated(queue, 1), -1));
}

static void pending(void)
{
    cl_command_queue queue = make_queue(0);
    finished(queue, 2);
    gated(queue, 3);
}

static void killed(void)
{
    finished(make_queue(0), 7);
    raise(SIGKILL);
}

static cl_command_queue last_queue;

static void at_exit(void)
{
    finished(last_queue, 4);
}

static void forks(void)
{
    cl_command_queue queue = make_queue(0);
    finished(queue, 2);
    if (fork() == 0) {
        gated(queue, 1);
        exit(0);
    }
    wait(NULL);
    finished(queue, 3);
}

static void extension(void)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    CHECK(clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR") ? CL_SUCCESS
                                                                                          : CL_INVALID_OPERATION);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"unordered", unordered}, {"threads", threads}, {"callback", callback}, {"failure", failure},
                 {"pending", pending},     {"killed", killed},   {"forks", forks},       {"extension", extension}};
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "workers") == 0) {
        CHECK(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
        pid_t child = fork();
        open_session();
        finished(make_queue(0), child ? 2 : 3);
        wait(NULL);
        return 0;
    }
    /* Before the layer's own handler is registered, so that it runs later. */
    if (strcmp(mode, "late") == 0) {
        find_device();
        atexit(at_exit);
        open_session();
        finished(last_queue = make_queue(0), 1);
        return 0;
    }
    open_session();
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(mode, modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
