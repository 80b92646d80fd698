set(generated ${CMAKE_CURRENT_BINARY_DIR}/protobuf)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
                   COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_LIST_DIR} --c_out=${generated} pprof.proto
                   DEPENDS ${CMAKE_CURRENT_LIST_DIR}/pprof.proto VERBATIM)
target_sources(report PRIVATE ${generated}/pprof.pb-c.c)
target_include_directories(report SYSTEM PRIVATE ${generated})
target_link_libraries(report PRIVATE PkgConfig::PROTOBUF_C)
