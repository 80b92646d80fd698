! gfortran adds a `main` and a finaliser, and gives them the lines marked "innocent".
module boxes
  type box
    real(8) :: values(100000) = 2
  contains
    final :: settle
  end type
contains
  subroutine settle(this)
    type(box), intent(inout) :: this
    this%values = sqrt(this%values) ! slow
    if (this%values(1) < 0) stop 1
  end subroutine
end module ! innocent

program made_up
  use boxes ! innocent
  class(box), allocatable :: one
  real :: seconds = 0
  do while (seconds < 0.15)
    allocate(one)
    deallocate(one) ! calls
    call cpu_time(seconds)
  end do
end program
