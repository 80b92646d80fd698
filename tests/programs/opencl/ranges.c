/* Launches OpenCL kernels in NVTX ranges, one of which is long past when its kernel runs. */
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "session.h"

int main(void)
{
    nvtxRangePushA("set-up");
    open_session();
    nvtxRangePop();
    cl_command_queue queue = make_queue(0);
    for (int i = 0; i < 100; i++) {
        nvtxRangePushA(i % 2 ? "odd" : "even");
        launch(queue, churn, NULL, NULL);
        CHECK(clFinish(queue));
        nvtxRangePop();
    }
    cl_event gate = clCreateUserEvent(context, NULL);
    nvtxRangePushA("late");
    launch(queue, churn, gate, NULL);
    nvtxRangePop();
    usleep(2200000);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}
