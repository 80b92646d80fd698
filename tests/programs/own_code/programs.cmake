add_program(library_user own_code/library_user.cpp WITH g++ -O2 -g -pthread)
add_program(library_user-no-lines own_code/library_user.cpp WITH g++ -O2 -pthread)
add_program(library_user-static own_code/library_user.cpp WITH g++ -O2 -g -pthread -static)
add_program(long_chain own_code/long_chain.c WITH gcc -O2 -g)
