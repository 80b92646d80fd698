! Every rank works for a while. With an argument, rank 1 then aborts the job while the others wait for it.
program ranks
    use mpi
    implicit none
    integer :: rank, error
    real :: start, now

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call cpu_time(start)
    do
        call cpu_time(now)
        if (now - start > 0.1) exit
    end do
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 1 .and. command_argument_count() > 0) call MPI_Abort(MPI_COMM_WORLD, 7, error)
    call MPI_Finalize(error)
end program
