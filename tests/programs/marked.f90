! 2000 FLOPs in each of 30 calls of a marked region, and as many again during a pause.
program marked
    use headroom
    implicit none
    real(8), volatile :: x(1000), y(1000)
    character(20) :: padded = "update"
    integer :: step
    x = 1
    y = 0
    call headroom_begin("steps")
    do step = 1, 60
        if (step == 31) call headroom_pause()
        call headroom_begin(padded)
        y = y + 0.3d0*x
        call headroom_end("update")
    end do
    call headroom_resume()
    call headroom_end("steps")
    print '(f6.2)', y(1)
end program
