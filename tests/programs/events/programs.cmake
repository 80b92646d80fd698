add_program(faults events/faults.c WITH gcc -O2 -g -pthread -fopenmp)
