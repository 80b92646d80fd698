! Spends 150 ms of CPU time in one loop.
program unoptimised
    implicit none
    integer :: state, i
    real :: now
    state = 1
    do
        do i = 1, 1000000
            state = iand(5 * state + i, 65535)
        end do
        call cpu_time(now)
        if (now > 0.15) exit
    end do
    print *, state
end program
