foreach(name calls signals weights lives)
  add_program(ptrace-${name} ptrace/${name}.c WITH gcc -O2 -g -pthread -D_GNU_SOURCE)
endforeach()
add_program(ptrace-leak-checked ptrace/lives.c WITH gcc -O2 -g -pthread -D_GNU_SOURCE -fsanitize=leak)
