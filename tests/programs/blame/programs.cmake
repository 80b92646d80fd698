add_program(slow-gcc blame/slow.c WITH gcc -O2 -g LIBRARIES -lm)
# clang 14 gives no line to a square root that may set errno.
add_program(slow-clang blame/slow.c WITH clang -O2 -g -fno-math-errno)
add_program(made_up blame/made_up.f90 WITH gfortran -O2 -g)
