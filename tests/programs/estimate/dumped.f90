! Its dumps by each version of GCC are in tests/data/gcc. 2 * (4 + 7) + 3 = 25 FLOPs.
program dumped
  real(8) :: x(20), total
  call scale(x, 10)
  call scale(x, 20)
  total = 0
  do i = 1, 20
    total = total + x(i)
    if (i == 3) exit
  end do
  print *, total
end program

subroutine scale(x, n)
  real(8) :: x(n)
  do i = n, 1, -3
    x(i) = 3 * x(i) + 1
  end do
end subroutine
