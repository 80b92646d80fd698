file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(profile STATIC ${sources})
target_link_libraries(profile PUBLIC base PRIVATE PkgConfig::SQLITE)
