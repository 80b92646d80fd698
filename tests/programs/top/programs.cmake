add_program(watched top/watched.c WITH gcc -O2 -g -pthread -D_GNU_SOURCE)
add_program(mock_nvml.so top/mock_nvml.c WITH gcc -O2 -shared -fPIC)
