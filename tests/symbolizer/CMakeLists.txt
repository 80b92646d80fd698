add_unit_test(address_map SOURCES address_map_test.c LIBRARIES symbolizer)
add_subdirectory(elf)
add_subdirectory(cubin)
