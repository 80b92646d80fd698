if(TARGET gpprof-opencl)
  add_program(edges ${examples}/edges.c WITH gcc -O2 -g LIBRARIES -lOpenCL -lm)
endif()
