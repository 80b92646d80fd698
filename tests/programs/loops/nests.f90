! nests MS: runs each nest for that much CPU time, and prints its name, its first and last lines and its seconds.
! It is built with -cpp.
#define BEGIN first = __LINE__; call cpu_time(start); now = start; do while (now < start + ms / 1d3)
#define END(name) call cpu_time(now); end do; print '(a, 2i4, f9.5)', name, first, __LINE__, now - start
program nests
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  real(8) :: ms, start, now
  integer :: i, j, first
  integer, volatile :: side = 700
  integer :: n
  character(20) :: argument
  call get_command_argument(1, argument)
  read (argument, *) ms
  n = side
  allocate (a(n, n), b(n, n))
  a = 1; b = 2
  BEGIN
    do i = 2, n
      do j = 2, n ! COLUMNS
        a(i, j) = 0.5d0 * b(i, j) + 0.25d0 * b(i, j - 1)
      end do
      call keep(a)
    end do
  END('columns')
  BEGIN
    do j = 1, n
      do i = 1, n ! DIVIDE
        b(i, j) = sqrt(b(i, j)) / a(i, j) + 1
      end do
    end do
  END('divide')
  BEGIN
    do j = 1, n
      do i = 2, n ! RECURRENCE
        a(i, j) = 0.5d0 * a(i - 1, j) + b(i, j)
      end do
    end do
  END('recurrence')
  if (a(n, n) < 0) print *, a(1, n), b(n, 1)
contains
  ! A call that the compiler cannot see through keeps it from exchanging the loops.
  subroutine keep(x)
    real(8) :: x(n, n)
    if (side < 0) print *, x
  end subroutine
end program
