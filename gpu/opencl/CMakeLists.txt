# The layer needs only headers: the program's loader gives it the driver's functions.
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h)
if(NOT OPENCL_INCLUDE_DIR)
  message(STATUS "No CL/cl_layer.h (opencl-c-headers): building without the OpenCL layer")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../agent/*.c)
add_library(gpprof-opencl MODULE ${sources})
target_include_directories(gpprof-opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(gpprof-opencl PRIVATE channel Threads::Threads ${CMAKE_DL_LIBS})
# Its thread and exit handler must outlive a dlclose.
target_link_options(gpprof-opencl PRIVATE LINKER:-z,nodelete LINKER:--disable-new-dtags)
set_target_properties(gpprof-opencl PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${GPPROF_AGENT_DIR})
install(TARGETS gpprof-opencl LIBRARY DESTINATION ${GPPROF_AGENT_DIR})
