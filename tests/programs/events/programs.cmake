add_program(faults events/faults.c WITH gcc -O2 -g -pthread -fopenmp)
add_program(hold_counters events/hold_counters.c WITH gcc -O2)
