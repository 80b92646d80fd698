add_library(python_reader STATIC code.c interpreter.c layout.c own.c stack.c)
# It goes into agents, and runs in their signal handlers.
set_target_properties(python_reader PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(python_reader PRIVATE -O2 -fno-sanitize=all -fno-builtin -fno-stack-protector -fno-lto)
