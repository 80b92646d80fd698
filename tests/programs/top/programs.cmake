add_program(watched top/watched.c WITH gcc -O2 -g -pthread)
add_program(mock_nvml.so top/mock_nvml.c WITH gcc -O2 -shared -fPIC)
