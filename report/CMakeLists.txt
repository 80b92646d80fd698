file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(report STATIC ${sources})
target_link_libraries(report PUBLIC profile PRIVATE PkgConfig::JANSSON m)
include(html/embed.cmake)
