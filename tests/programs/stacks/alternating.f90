! Two callers take turns, 3 ms and 1 ms long, above routines with a 1 MB local array.
! With "uneven" their frames differ in size, and with "apart" they call different routines.
module turns
    implicit none
    integer, parameter :: megabyte = 131072
    character(16) :: kind
    double precision :: total = 0
contains
    subroutine fill(array, ms)
        double precision, intent(inout) :: array(:)
        integer, intent(in) :: ms
        double precision :: now, start
        integer :: i
        call cpu_time(start)
        do
            do i = 1, 20000
                array(i) = sqrt(total + i)
            end do
            total = array(20000)
            call cpu_time(now)
            if (now - start >= ms / 1d3) exit
        end do
    end subroutine

    recursive subroutine wide(ms)
        integer, intent(in) :: ms
        double precision :: array(megabyte)
        call fill(array, ms)
    end subroutine

    recursive subroutine also_wide(ms)
        integer, intent(in) :: ms
        double precision :: array(megabyte)
        call fill(array, ms)
        total = total + 1
    end subroutine

    recursive subroutine heavy(words)
        integer, intent(in) :: words
        double precision, volatile :: padding(400)
        padding(words) = 0
        call wide(3)
    end subroutine

    recursive subroutine light(words)
        integer, intent(in) :: words
        double precision, volatile :: padding(400)
        padding(words) = 1
        if (kind == 'apart') then
            call also_wide(1)
        else
            call wide(1)
        end if
    end subroutine

    recursive subroutine deeper(words)
        integer, intent(in) :: words
        call light(words)
    end subroutine
end module

program alternating
    use turns
    implicit none
    integer :: turn, i
    call get_command_argument(1, kind)
    do turn = 1, 250
        call heavy(turn)
        if (kind == 'uneven') then
            call deeper(turn)
        else
            call light(turn)
        end if
        ! Work that makes no call, and so leaves the last call's frames in place.
        do i = 1, merge(400000, 0, kind == 'even')
            total = sqrt(total + i)
        end do
    end do
end program
