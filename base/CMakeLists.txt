file(GLOB sources CONFIGURE_DEPENDS *.c isa/*.c)
add_library(base STATIC ${sources})
target_link_libraries(base PUBLIC PkgConfig::GLIB)
add_subdirectory(channel)
