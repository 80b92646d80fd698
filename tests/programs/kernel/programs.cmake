add_program(kernel-habits kernel/habits.c WITH gcc -O2 -g -pthread)
