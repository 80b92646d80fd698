file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(symbolizer PRIVATE ${sources})
