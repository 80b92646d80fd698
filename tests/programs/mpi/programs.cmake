pkg_check_modules(OPEN_MPI QUIET ompi-c) # For the linter.
add_program(job-openmpi mpi/job.c WITH mpicc -O2 -g -fopenmp)
add_program(late-openmpi mpi/late.f90 WITH mpifort -O2 -g)
find_program(MPICH_CC mpicc.mpich)
if(MPICH_CC)
  add_program(job-mpich mpi/job.c WITH ${MPICH_CC} -O2 -g -fopenmp)
  add_program(late-mpich mpi/late.f90 WITH mpifort.mpich -O2 -g)
endif()
