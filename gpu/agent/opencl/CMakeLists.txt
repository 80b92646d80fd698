# The layer needs only headers: the program's loader gives it the driver's functions.
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h)
if(NOT OPENCL_INCLUDE_DIR)
  message(STATUS "No CL/cl_layer.h (opencl-c-headers): building without the OpenCL layer")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../*.c)
add_agent(gpprof-opencl ${OPENCL_INCLUDE_DIR} ${sources})
target_compile_definitions(gpprof-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
