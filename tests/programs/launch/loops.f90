! Loops whose branches compilers give other lines. Each is marked for the test.
subroutine smooth(n, a, b)
  real(8) :: a(n, n), b(n, n)
  do k = 2, n ! smooth 1
    do j = 2, n ! smooth 2
      b(j, k) = a(j, k) + a(j - 1, k)
      b(j, k) = b(j, k) * a(j, k - 1)
    end do
  end do
end

subroutine collapsed(n, a, b)
  real(8) :: a(n, n, 4), b(n, n, 4)
  !$omp parallel do collapse(2)
  do m = 1, 4 ! collapsed 1
    do k = 1, n
      do j = 1, n ! collapsed 2
        b(j, k, m) = 2 * a(j, k, m) + b(j, k, m)
      end do
    end do
  end do
end

program loops
  real(8), allocatable :: a(:, :, :), b(:, :, :)
  n = 200 + command_argument_count()
  allocate (a(n, n, 4), b(n, n, 4), source=1d0)
  call smooth(n, a, b)
  call collapsed(n, a, b)
  print *, b(5, 5, 1)
end
