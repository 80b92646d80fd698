add_program(regions-gcc openmp/regions.c WITH gcc -O2 -g -fopenmp)
add_program(regions-clang openmp/regions.c WITH clang -O2 -g -fopenmp)
add_program(regions-clang-unoptimised openmp/regions.c WITH clang -O0 -g -fopenmp)
add_program(regions-static openmp/regions.c WITH gcc -O2 -fopenmp LIBRARIES -l:libgomp.a)
