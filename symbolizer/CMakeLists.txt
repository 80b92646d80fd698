file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(symbolizer STATIC ${sources})
target_link_libraries(symbolizer PUBLIC profile python_reader PkgConfig::ELFUTILS Threads::Threads
  PRIVATE PkgConfig::ISAL PkgConfig::LZMA PkgConfig::ZSTD ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(symbolizer SYSTEM PRIVATE ${DEBUGINFOD_INCLUDE_DIR})
