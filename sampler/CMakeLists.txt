if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(FATAL_ERROR "gpprof runs on x86-64 only; this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/injected/[^/]*$")
add_library(sampler STATIC ${sources})
target_link_libraries(sampler PUBLIC symbolizer profile ${CMAKE_DL_LIBS})
add_subdirectory(injected)
add_dependencies(sampler gpprof-count gpprof-count-loads)

# The names of system calls by number, from the C library's headers.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include sys/syscall.h -x c /dev/null OUTPUT_VARIABLE macros
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" syscalls "${macros}")
list(TRANSFORM syscalls REPLACE "__NR_(.*) (.*)" "[\\2] = \"\\1\",")
list(JOIN syscalls "\n" syscalls)
file(CONFIGURE OUTPUT syscall_names.inc CONTENT "${syscalls}\n")
target_include_directories(sampler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
