! A module procedure, an external one, and a contained one that uses its host's variable.
module grid
contains
  subroutine relax(x)
    real :: x
    integer :: i
    do i = 1, 3
      call nudge()
    end do
  contains
    subroutine nudge()
      x = x + i
    end subroutine
  end subroutine
end module

subroutine halve(x)
  real :: x
  x = x / 2
end subroutine

program procedures
  use grid
  real :: x = 0
  do k = 1, 50
    call relax(x)
    call halve(x)
  end do
  if (abs(x - 6) > 0.01) stop 1
end program
