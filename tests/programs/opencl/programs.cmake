if(TARGET gpprof-opencl)
  # The layer carries the sanitizers, whose runtime must come with the program.
  set(opencl_gcc gcc -O2 -g -pthread -fno-ipa-icf)
  if(GPPROF_SANITIZE)
    list(APPEND opencl_gcc -fsanitize=${GPPROF_SANITIZE})
  endif()
  add_program(opencl-known opencl/known.c WITH ${opencl_gcc} LIBRARIES -lOpenCL DEPENDS opencl/session.h)
endif()
