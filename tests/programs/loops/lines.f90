! A vector loop whose statement has code only in its remainder, in a loop that has a later procedure inlined.
program lines
  implicit none
  real, allocatable :: a(:, :)
  real :: now
  integer, volatile :: side = 400
  integer :: i, j, n
  n = side
  allocate (a(n, n))
  a = 1
  now = 0
  do while (now < 0.15)
    do j = 2, n
      do i = 1, n ! VECTOR
        a(i, j) = 1 + a(i, j) / a(i, j - 1) ! VECTOR_END
      end do
    end do
    call clamp(a(1, 1))
    call cpu_time(now)
  end do
  if (a(n, n) < 0) print *, a(1, n)
contains
  subroutine clamp(x) ! LATER
    real :: x
    x = min(x, 2.0)
  end subroutine
end program
