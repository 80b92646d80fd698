! Gravity between a few thousand bodies, on all cores.
! Try: gfortran -O2 -g -fopenmp nbody.f90 -o nbody && gpprof ./nbody
! Then: gfortran -Ofast -g -fopenmp nbody.f90 -o nbody-Ofast && gpprof compare ./nbody ./nbody-Ofast
module gravity
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  real(real64), parameter :: softening = 1d-3
contains
  subroutine accelerate(position, velocity, dt)
    real(real64), intent(in) :: position(:, :), dt
    real(real64), intent(inout) :: velocity(:, :)
    real(real64) :: gap(3), pull(3)
    integer :: i, j

    !$omp parallel do private(j, gap, pull)
    do i = 1, size(position, 2)
      pull = 0
      do j = 1, size(position, 2)
        gap = position(:, j) - position(:, i)
        pull = pull + gap / sqrt(sum(gap**2) + softening)**3
      end do
      velocity(:, i) = velocity(:, i) + dt * pull / size(position, 2)
    end do
  end subroutine

  function potential_energy(position) result(energy)
    real(real64), intent(in) :: position(:, :)
    real(real64) :: energy
    integer :: i, j

    energy = 0
    do i = 1, size(position, 2)
      do j = 1, i - 1
        energy = energy - 1 / sqrt(sum((position(:, j) - position(:, i))**2) + softening)
      end do
    end do
    energy = energy / real(size(position, 2), real64)**2
  end function
end module

program nbody
  use gravity
  implicit none
  integer, parameter :: bodies = 3000, steps = 30
  real(real64), parameter :: dt = 1d-3
  real(real64) :: position(3, bodies), velocity(3, bodies), mean_energy
  integer :: i, step

  do i = 1, bodies
    position(:, i) = sin([1.1d0, 2.3d0, 3.7d0] * i)
  end do
  velocity = 0
  mean_energy = 0
  do step = 1, steps
    call accelerate(position, velocity, dt)
    position = position + dt * velocity
    mean_energy = mean_energy + potential_energy(position) / steps
  end do
  print '(a, es22.15)', 'mean potential energy ', mean_energy
  print '(a, 3es24.16)', 'first velocity', velocity(:, 1)
end program
