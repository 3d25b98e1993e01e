! For the Fortran compiler: array expressions, intrinsics and formatted output.
program relax
    implicit none
    real(8), allocatable :: u(:, :), v(:, :)
    integer :: n, step

    read *, n
    allocate (u(n, n))
    call random_number(u)
    do step = 1, n
        v = (cshift(u, 1, 1) + cshift(u, -1, 1) + eoshift(u, 1, dim=2) + eoshift(u, -1, dim=2)) / 4
        where (v > u) u = sqrt(v)
        u = matmul(transpose(u), v) / maxval(abs(v))
        print '(i6, 2es14.6, 2i6)', step, sum(u), norm2(u - v), maxloc(u)
    end do
end program
