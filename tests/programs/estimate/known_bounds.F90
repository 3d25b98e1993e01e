! Loop kernels whose bounds the source fixes, for `headroom estimate`. Prints each one's time.
#ifndef REPEATS
#define REPEATS 1
#endif
module kernels
  implicit none
  integer, parameter :: dp = kind(1d0)
  type grid
    integer :: n
    real(dp), allocatable :: u(:, :, :), next(:, :, :)
  end type
contains
  subroutine lu(n, a)
    integer :: n, i, j, k
    real(dp) :: a(n, n)
    do k = 1, n - 1
      do i = k + 1, n
        a(i, k) = a(i, k) / a(k, k)
      end do
      do j = k + 1, n
        do i = k + 1, n
          a(i, j) = a(i, j) - a(i, k) * a(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine substitute(n, a, x)
    integer :: n, i
    real(dp) :: a(n, n), x(n)
    do i = 1, n
      x(i) = (1 - dot_product(a(1:i - 1, i), x(1:i - 1))) / a(i, i)
    end do
  end subroutine

  subroutine diffuse(g)
    type(grid) :: g
    integer :: n
    n = g%n
    g%next(2:n-1, 2:n-1, 2:n-1) = 0.4_dp * g%u(2:n-1, 2:n-1, 2:n-1) + 0.1_dp * ( &
      g%u(1:n-2, 2:n-1, 2:n-1) + g%u(3:n, 2:n-1, 2:n-1) + g%u(2:n-1, 1:n-2, 2:n-1) + &
      g%u(2:n-1, 3:n, 2:n-1) + g%u(2:n-1, 2:n-1, 1:n-2) + g%u(2:n-1, 2:n-1, 3:n))
  end subroutine

  subroutine red_black(u)
    real(dp) :: u(:, :)
    integer :: colour, i, j
    do colour = 0, 1
      do j = 2, size(u, 2) - 1
        do i = 2 + mod(j + colour, 2), size(u, 1) - 1, 2
          u(i, j) = 0.25_dp * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
        end do
      end do
    end do
  end subroutine

  subroutine rotate(z, w)
    complex(dp) :: z(:), w(:)
    z = z * w + w
  end subroutine

  subroutine distances(n, x, y, r)
    integer :: n, i
    real(dp) :: x(n), y(n), r(n)
    do i = n, 1, -1
      r(i) = sqrt(x(i)**2 + y(i)**2) / y(i)
    end do
  end subroutine

  subroutine convolve(n, width, x, taps, y)
    integer :: n, width, i, k
    real(dp) :: x(*), taps(width), y(n)
    i = 0
    do while (i < n)
      i = i + 1
      y(i) = 0
      do k = 1, width
        y(i) = y(i) + taps(k) * x(i + k)
      end do
    end do
  end subroutine

  subroutine state(rho, t, s)
    real(dp) :: rho(:), t(:), s(:)
    rho = 999.8_dp + t * (0.068_dp + t * (-0.009_dp + t * 1e-4_dp)) + &
      s * (0.82_dp + t * (-0.004_dp + t * 7.6e-5_dp)) + 4.8e-4_dp * s * s
  end subroutine
end module

#define TIME(calls, name, what) do repeat = 1, REPEATS; call system_clock(start, rate); \
  do i = 1, calls; call what; end do; call system_clock(finish); \
  print *, name, real(finish - start) / rate / calls; end do

program known_bounds
  use kernels
  implicit none
  integer :: repeat, i
  integer(8) :: start, finish, rate
  real(dp), allocatable :: a(:, :), x(:), y(:), r(:)
  complex(dp) :: z(500), w(500)
  type(grid) :: g
  g%n = 100
  allocate(a(300, 300), x(2000), y(2000), r(2000), g%u(g%n, g%n, g%n), g%next(g%n, g%n, g%n))
  a = 1
  do i = 1, 300
    a(i, i) = 300
  end do
  x = 1; y = 2; z = 1; w = (0.6_dp, 0.8_dp); g%u = 1; g%next = 0
  TIME(1, "lu", lu(300, a))
  TIME(60, "substitute", substitute(300, a, x))
  TIME(3, "diffuse", diffuse(g))
  TIME(40, "red_black", red_black(a))
  TIME(4000, "rotate", rotate(z, w))
  TIME(800, "distances", distances(2000, x, y, r))
  TIME(50, "convolve", convolve(1900, 48, x, y, r))
  TIME(1000, "state", state(r, x, y))
  print *, "sum", sum(r) + sum(a) + sum(x) + g%next(2, 2, 2) + real(z(1))
end program
