# These go into programs that have no sanitizer, or another one.
add_link_options(-fno-sanitize=all)
add_compile_options(-O2 -fno-sanitize=all -fno-builtin -fno-stack-protector -mgeneral-regs-only -fno-lto
                    -ftls-model=initial-exec)

add_library(gpprof-count MODULE hooks.c arc_table.c own_maps.c)
target_link_libraries(gpprof-count PRIVATE ${CMAKE_DL_LIBS})
add_library(gpprof-count-loads MODULE loads.c)
target_link_options(gpprof-count-loads PRIVATE -nostdlib)

set_target_properties(gpprof-count gpprof-count-loads PROPERTIES C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${GPPROF_AGENT_DIR})
install(TARGETS gpprof-count gpprof-count-loads LIBRARY DESTINATION ${GPPROF_AGENT_DIR})
