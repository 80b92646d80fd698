"""Two callers of one OpenCL kernel, which give it 90% and 10% of its work."""

import numpy
import pyopencl

SOURCE = """kernel void work(global float *out) {
    float x = out[get_global_id(0)];
    for (int i = 0; i < 4000; i++) x = x * 0.999f + 0.5f;
    out[get_global_id(0)] = x;
}"""
context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
work = pyopencl.Program(context, SOURCE).build().work
values = numpy.zeros(256, numpy.float32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def heavy():
    for _ in range(9):
        work(queue, values.shape, None, buffer)


def light():
    work(queue, values.shape, None, buffer)


def fetch():
    pyopencl.enqueue_copy(queue, values, buffer)


for _ in range(40):
    heavy()
    light()
    fetch()
