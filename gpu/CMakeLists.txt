add_library(gpu STATIC busy_time.c join.c launch_table.c operations.c pc_samples.c record_log.c stream.c wait_table.c
                       cuda/cupti_search.c cuda/permission.c cuda/trial.c)
target_link_libraries(gpu PUBLIC channel symbolizer profile ${CMAKE_DL_LIBS})

if(GPPROF_HAVE_CUDA)
  add_library(gpprof-cuda MODULE
    agent/agent.c agent/launch_stack.c agent/mappings.c
    cuda/activity.c cuda/api_calls.c cuda/cubins.c cuda/cupti_library.c cuda/cupti_search.c cuda/injection.c
    cuda/pc_sampling.c cuda/permission.c)
  target_include_directories(gpprof-cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIRS})
  target_link_libraries(gpprof-cuda PRIVATE channel Threads::Threads ${CMAKE_DL_LIBS})
  # Its thread and exit handler must outlive a dlclose.
  target_link_options(gpprof-cuda PRIVATE LINKER:-z,nodelete LINKER:--disable-new-dtags)
  set_target_properties(gpprof-cuda PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${GPPROF_AGENT_DIR})
  install(TARGETS gpprof-cuda LIBRARY DESTINATION ${GPPROF_AGENT_DIR})
endif()
