file(GLOB sources CONFIGURE_DEPENDS *.c ptx/*.c counters/*.c)
add_library(gpu STATIC ${sources} cuda/cupti_search.c cuda/permission.c cuda/trial.c)
target_link_libraries(gpu PUBLIC channel symbolizer profile ${CMAKE_DL_LIBS} PRIVATE PkgConfig::LZ4 PkgConfig::ZSTD m)

if(GPPROF_HAVE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS agent/*.c cuda/*.c)
  list(FILTER sources EXCLUDE REGEX "/trial\\.c$")
  add_library(gpprof-cuda MODULE ${sources})
  target_include_directories(gpprof-cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIRS})
  target_link_libraries(gpprof-cuda PRIVATE channel Threads::Threads ${CMAKE_DL_LIBS})
  # Its thread and exit handler must outlive a dlclose.
  target_link_options(gpprof-cuda PRIVATE LINKER:-z,nodelete LINKER:--disable-new-dtags)
  set_target_properties(gpprof-cuda PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${GPPROF_AGENT_DIR})
  install(TARGETS gpprof-cuda LIBRARY DESTINATION ${GPPROF_AGENT_DIR})
endif()
add_subdirectory(opencl)
