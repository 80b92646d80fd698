if(TARGET standin)
  string(REPLACE "," ";" range_sanitizers "${GPPROF_SANITIZE}")
  list(TRANSFORM range_sanitizers PREPEND -Xcompiler=-fsanitize=)
  add_program(range_forms ranges/range_forms.cu WITH ${NVCC} -O2 -g -arch=sm_90 --no-compress
              LIBRARIES -cudart shared ${range_sanitizers})
endif()
