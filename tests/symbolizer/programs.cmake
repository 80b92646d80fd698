# The programs whose names the tests read, each built in the ways that change its debug information.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(built ${CMAKE_CURRENT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${built})
file(REAL_PATH ${built} built)
file(GLOB program_sources ${sources}/*)

# Runs the COMMANDs that make the program NAME. They are plain commands so that sanitizer flags do not reach them.
function(add_program name)
  cmake_parse_arguments(ARG "" "FROM" "" ${ARGN})
  list(TRANSFORM ARG_FROM PREPEND ${built}/)
  add_custom_command(OUTPUT ${built}/${name} COMMAND ${ARG_UNPARSED_ARGUMENTS} WORKING_DIRECTORY ${built}
    DEPENDS ${program_sources} ${ARG_FROM} VERBATIM)
  set(programs ${programs} ${built}/${name} PARENT_SCOPE)
endfunction()

# Relative names, as most builds use, have to be joined with the directory of the build.
file(RELATIVE_PATH relative ${built} ${sources})
set(c ${relative}/c_main.c ${relative}/c_other.c)
set(cpp ${relative}/cpp_main.cpp ${relative}/cpp_other.cpp)
set(fortran ${relative}/fortran.F90 -ffree-line-length-none)

add_program(probe.o gcc -O2 -fPIC -c ${sources}/probe.c -o probe.o)
macro(add_probed_program name compiler)
  add_program(${name} FROM probe.o ${compiler} -O2 -g ${ARGN} probe.o -o ${name})
endmacro()

add_probed_program(c_gcc gcc ${c} -fopenmp)
add_probed_program(c_symbols gcc ${c} -fopenmp -g0)
add_probed_program(c_dwarf4 gcc ${c} -fopenmp -gdwarf-4 -gz=zlib -no-pie -Wl,--build-id=none)
add_probed_program(c_lto gcc ${c} -fopenmp -flto)
add_probed_program(c_split gcc ${c} -fopenmp -gsplit-dwarf)
add_probed_program(c_split4 gcc ${c} -fopenmp -gsplit-dwarf -gdwarf-4)
add_probed_program(c_clang clang ${c})
add_probed_program(c_dwarf64 gcc ${c} -fopenmp -gdwarf64)
add_probed_program(c_debug_frame_gcc gcc ${c} -fopenmp -fno-asynchronous-unwind-tables -fno-unwind-tables -gz=zlib)
add_probed_program(c_debug_frame_clang clang ${c} -fno-asynchronous-unwind-tables -fno-unwind-tables -gdwarf64)
set(ballast -fopenmp -include ${sources}/ballast.h -ffunction-sections -Wl,--gc-sections)
add_probed_program(c_ballast gcc ${c} ${ballast} -flto)
foreach(kind zlib zlib-gnu zstd)
  add_program(c_ballast_${kind} FROM c_ballast objcopy --compress-debug-sections=${kind} c_ballast c_ballast_${kind})
endforeach()
add_probed_program(cpp_type_units g++ ${cpp} ${ballast} -fdebug-types-section)
add_probed_program(cpp_gcc g++ ${cpp} -fopenmp)
add_probed_program(cpp_lto g++ ${cpp} -fopenmp -flto)
add_probed_program(cpp_split g++ ${cpp} -fopenmp -gsplit-dwarf)
add_probed_program(cpp_clang clang++ ${cpp})
add_probed_program(cpp_lines_only clang++ ${cpp} -gline-tables-only)
add_probed_program(fortran gfortran ${fortran} -fopenmp)
set(regions ${relative}/regions.cpp -fopenmp)
add_probed_program(regions_gcc g++ ${regions})
add_probed_program(regions_clang clang++ ${regions})
add_probed_program(regions_clang_plain clang++ ${regions} -O0 -fno-pie -no-pie)
add_probed_program(regions_clang_symbols clang++ ${regions} -g0 -fno-inline)
add_probed_program(templates_gcc g++ ${relative}/templates.cpp -O0)
add_probed_program(templates_fast g++ ${relative}/templates.cpp -Ofast)
add_probed_program(templates_clang clang++ ${relative}/templates.cpp)
add_program(templates_symbols FROM templates_gcc objcopy --strip-debug templates_gcc templates_symbols)
foreach(mangling legacy v0)
  # Stable compilers offer the older mangling only by default, or as an unstable option.
  add_program(rust_${mangling} FROM probe.o env RUSTC_BOOTSTRAP=1 rustc -O -g --crate-name heat -Zunstable-options
    -Csymbol-mangling-version=${mangling} -Clink-arg=probe.o -Clink-arg=-lc ${sources}/rust.rs --out-dir ${mangling}
    COMMAND mv ${mangling}/heat rust_${mangling})
  add_program(rust_${mangling}_symbols FROM rust_${mangling}
    objcopy --strip-debug rust_${mangling} rust_${mangling}_symbols)
endforeach()
# clang keeps split debug information only when it compiles and links in separate steps.
add_program(c_clang_split FROM probe.o clang -O2 -g -gsplit-dwarf -c ${c}
  COMMAND clang c_main.o c_other.o probe.o -o c_clang_split)
set(compile clang++ -O2 -g -gsplit-dwarf -fdebug-types-section -c)
add_program(cpp_split_types FROM probe.o ${compile} ${relative}/cpp_main.cpp -o split_types_1.o
  COMMAND ${compile} ${relative}/cpp_other.cpp -o split_types_2.o
  COMMAND clang++ split_types_1.o split_types_2.o probe.o -o cpp_split_types)
foreach(version 4 5)
  set(name c_split_inlining${version})
  set(compile clang -O2 -gdwarf-${version} -gsplit-dwarf -fsplit-dwarf-inlining -c)
  add_program(${name} FROM probe.o ${compile} ${relative}/c_main.c -o ${name}_1.o
    COMMAND ${compile} ${relative}/c_other.c -o ${name}_2.o COMMAND clang ${name}_1.o ${name}_2.o probe.o -o ${name})
endforeach()

# Stands for a Go program, with no Go compiler: its unit has that language, and a function has a name like Go's.
add_program(go_like FROM probe.o gcc -O2 -g -S -dA ${relative}/c_main.c -o go_like.s
  COMMAND sed -i -e "/DW_AT_language$/s/0x[0-9a-f]*/0x16/" -e "s/\"middle\"$/\"main.part.1\"/" go_like.s
  COMMAND gcc -O2 go_like.s ${relative}/c_other.c probe.o -o go_like)
add_program(c_zstd FROM c_gcc objcopy --compress-debug-sections=zstd c_gcc c_zstd)
add_program(c_bare_symbols FROM c_gcc objcopy --strip-debug c_gcc c_bare_symbols)
foreach(name c_gcc c_dwarf4)
  add_program(${name}_linked FROM ${name} objcopy --only-keep-debug ${name} ${name}.debug
    COMMAND objcopy --strip-all --add-gnu-debuglink=${name}.debug ${name} ${name}_linked)
endforeach()
add_program(cpp_dwz FROM cpp_gcc cp cpp_gcc cpp_dwz COMMAND cp cpp_gcc cpp_dwz_twin
  COMMAND dwz -m shared.debug -M shared.debug cpp_dwz cpp_dwz_twin)
add_program(cpp_sup FROM cpp_gcc cp cpp_gcc cpp_sup COMMAND cp cpp_gcc cpp_sup_twin
  COMMAND dwz --dwarf-5 -m supplement.debug -M supplement.debug cpp_sup cpp_sup_twin)
# Each packager reads only some DWARF versions. The .dwo files go, so that only the package can serve.
# In a unit with one section, gcc would write an empty range as the end of its list.
set(split -gsplit-dwarf -ffunction-sections)
foreach(kind "gcc;g++;-gdwarf-4;dwp" "clang;clang++;-gdwarf-5;llvm-dwp")
  list(POP_FRONT kind name compiler version packager)
  set(name cpp_${name}_packaged)
  add_program(${name} FROM probe.o
    ${compiler} -O2 ${version} ${split} -c ${relative}/cpp_main.cpp -o ${name}_1.o
    COMMAND ${compiler} -O2 ${version} ${split} -c ${relative}/cpp_other.cpp -o ${name}_2.o
    COMMAND ${compiler} ${name}_1.o ${name}_2.o probe.o -o ${name}
    COMMAND ${packager} ${name}_1.dwo ${name}_2.dwo -o ${name}.dwp
    COMMAND mv ${name}_1.dwo ${name}_1.moved COMMAND rm ${name}_2.dwo)
endforeach()
add_program(c_mini FROM c_gcc objcopy --only-keep-debug c_gcc mini COMMAND objcopy --strip-debug mini COMMAND xz -f mini
  COMMAND objcopy --strip-all --add-section .gnu_debugdata=mini.xz c_gcc c_mini)
foreach(style gnu sysv)
  add_program(library_${style}.so gcc -O2 -s -shared -fPIC -Wl,--hash-style=${style} ${sources}/library.c
    -o library_${style}.so)
endforeach()
add_program(library.so gcc -O2 -g -shared -fPIC ${sources}/library.c -o library.so)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(guarded_stubs -Wl,-z,ibtplt)
endif()
add_program(library_stripped.so gcc -O2 -s -shared -fPIC ${guarded_stubs} ${sources}/library.c -o library_stripped.so)
add_custom_target(symbolizer_programs DEPENDS ${programs})
