/* Prints what a program can learn of its queues, events and reference counts, none of which a layer may change. */
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "session.h"

enum { PATIENCE_MS = 5000 };

static atomic_bool context_is_gone;

static void describe(cl_command_queue queue)
{
    cl_command_queue_properties flags = 0;
    cl_queue_properties list[16];
    size_t size = 99;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int result = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("flags %lu, list %d", (unsigned long)flags, result);
    for (size_t i = 0; result == CL_SUCCESS && i < size / sizeof *list; i++)
        printf(" %lu", (unsigned long)list[i]);
    printf(", with no room %d", clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));

    cl_event event;
    cl_ulong time;
    launch(queue, churn, NULL, &event);
    CHECK(clWaitForEvents(1, &event));
    printf(", times %d", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    CHECK(clReleaseCommandQueue(queue));
    printf(", after the queue %d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    CHECK(clReleaseEvent(event));
}

static void queues(void)
{
    static const cl_queue_properties lists[][3] = {{0},
                                                   {CL_QUEUE_PROPERTIES, 0},
                                                   {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE},
                                                   {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}};
    describe(make_queue(0));
    describe(make_queue(CL_QUEUE_PROFILING_ENABLE));
    describe(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        describe(clCreateCommandQueueWithProperties(context, device, lists[i], NULL));
}

static void mistakes(cl_command_queue queue)
{
    cl_int error;
    char byte;
    clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){12345, 1, 0}, &error);
    printf("errors %d", error);
    clCreateCommandQueue(context, NULL, 0, &error);
    printf(" %d", error);
    clEnqueueMapBuffer(queue, values, CL_TRUE, CL_MAP_READ, 1 << 30, 1, 0, NULL, NULL, &error);
    printf(" %d", error);
    printf(" %d", clEnqueueTask(NULL, churn, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(queue, churn, 9, NULL, NULL, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueReadBuffer(queue, values, CL_TRUE, 1 << 30, 1, &byte, 0, NULL, NULL));
    printf(" %d %d\n", clFinish(NULL), clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
}

static void print_counts(cl_command_queue queue, cl_event event)
{
    cl_uint counts[4];
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof *counts, &counts[0], NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof *counts, &counts[1], NULL));
    CHECK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof *counts, &counts[2], NULL));
    CHECK(clGetMemObjectInfo(values, CL_MEM_REFERENCE_COUNT, sizeof *counts, &counts[3], NULL));
    printf("references %u %u %u %u\n", counts[0], counts[1], counts[2], counts[3]);
}

/* The driver's threads let go of a command a little after it ends. */
static void settle(cl_command_queue queue, cl_uint expected)
{
    cl_uint count = 0;
    for (int ms = 0; ms < PATIENCE_MS && count != expected; ms++) {
        usleep(1000);
        CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    }
}

static void references(cl_command_queue queue)
{
    cl_event gate = clCreateUserEvent(context, NULL), event;
    cl_mem other = clCreateBuffer(context, 0, 8, NULL, NULL);
    CHECK(clEnqueueFillBuffer(queue, other, "a", 1, 0, 8, 1, &gate, &event));
    CHECK(clEnqueueFillBuffer(queue, other, "b", 1, 0, 8, 0, NULL, NULL));
    cl_uint count;
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf("references while queued %u\n", count);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(other));
    settle(queue, 2);
    usleep(20000);
    print_counts(queue, event);
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseEvent(gate));
}

static void note_end(cl_context ended, void *unused)
{
    (void)ended;
    (void)unused;
    context_is_gone = true;
}

int main(void)
{
    open_session();
    CHECK(clSetContextDestructorCallback(context, note_end, NULL));
    queues();
    cl_command_queue queue = make_queue(0);
    mistakes(queue);
    references(queue);

    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseKernel(churn));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseMemObject(values));
    CHECK(clReleaseContext(context));
    for (int ms = 0; ms < PATIENCE_MS && !context_is_gone; ms++)
        usleep(1000);
    puts(context_is_gone ? "the context is gone" : "the context is left");
    return 0;
}
