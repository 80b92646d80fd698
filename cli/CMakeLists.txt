add_library(recording STATIC recording.c)
target_link_libraries(recording PUBLIC symbolizer profile Threads::Threads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/recording.c)
add_executable(gpprof ${sources})
target_link_libraries(gpprof PRIVATE recording sampler gpu report PkgConfig::JANSSON PkgConfig::NCURSES m)
file(RELATIVE_PATH agent_from_bin /${CMAKE_INSTALL_BINDIR} /${GPPROF_AGENT_DIR})
target_compile_definitions(gpprof PRIVATE GPPROF_VERSION="${PROJECT_VERSION}"
                                          GPPROF_AGENT="${agent_from_bin}/libgpprof-cuda.so")
set_target_properties(gpprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
# A pack keeps its libraries beside the agent. Unlike the newer tag, DT_RPATH serves their own dependencies too.
set_target_properties(gpprof PROPERTIES INSTALL_RPATH "$ORIGIN/${agent_from_bin}")
target_link_options(gpprof PRIVATE LINKER:--disable-new-dtags)
install(TARGETS gpprof)
