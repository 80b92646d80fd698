! Rank 1 comes late to three calls, one through each of MPI's Fortran interfaces.
subroutine dawdle(rank)
    implicit none
    integer, intent(in) :: rank
    real :: start, now
    call cpu_time(start)
    now = start
    do while (rank == 1 .and. now - start < 0.1)
        call cpu_time(now)
    end do
end subroutine

subroutine by_header(rank)
    implicit none
    include 'mpif.h'
    integer :: rank, error
    call dawdle(rank)
    call MPI_Barrier(MPI_COMM_WORLD, error)
end subroutine

subroutine by_module(rank)
    use mpi
    implicit none
    integer :: rank, number, error
    call dawdle(rank)
    number = rank
    call MPI_Bcast(number, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, error)
end subroutine

program late
    use mpi_f08
    implicit none
    integer :: rank, total
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call by_header(rank)
    call by_module(rank)
    call dawdle(rank)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Finalize()
end program
