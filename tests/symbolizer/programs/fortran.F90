#define PROBE(name) call probe(__FILE__ // c_null_char, __LINE__, name // c_null_char); opaque = 1

module probes
  use iso_c_binding
  integer(c_int), bind(c), volatile :: opaque
  interface
    subroutine probe(file, line, name) bind(c)
      import
      character(kind=c_char) :: file(*), name(*)
      integer(c_int), value :: line
    end subroutine
  end interface
end module

module solver
  use probes
contains
  subroutine relax()
    PROBE("solver::relax")
    !$omp parallel num_threads(1)
    !$omp parallel num_threads(1)
    PROBE("solver::relax")
    !$omp end parallel
    !$omp end parallel
  end subroutine
end module

subroutine legacy()
  use probes
  PROBE("legacy")
end subroutine

program heat
  use solver
  PROBE("heat")
  !$omp parallel num_threads(1)
  PROBE("heat")
  !$omp end parallel
  call relax()
  call legacy()
  call contained()
contains
  subroutine contained()
    PROBE("heat::contained")
    !$omp parallel num_threads(1)
    PROBE("heat::contained")
    !$omp end parallel
  end subroutine
end program
