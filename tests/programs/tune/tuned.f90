! A tiny loop, and one that uses its thread's number.
program tuned
    use omp_lib
    implicit none
    integer :: values(64), seen(0:1), step, i
    values = 0
    do step = 1, 1500
        !$omp parallel do
        do i = 1, size(values)
            values(i) = values(i) + 1
        end do
        !$omp parallel
        seen(omp_get_thread_num()) = step
        !$omp do
        do i = 1, size(values)
            values(i) = values(i) + 1
        end do
        !$omp end parallel
        if (any(seen /= step) .or. any(values /= 2 * step)) stop 3
    end do
    print '(a)', 'right'
end program
