! The loops of hand_count.c, in array syntax. Build with -fno-inline, so that no round is dropped.
module kernels
  implicit none
contains
  subroutine triad(n, a, b, c, s)
    integer :: n
    real(8) :: a(n), b(n), c(n), s
    a = b + s*c
  end subroutine

  subroutine stencil(n, a, b)
    integer :: n
    real(4) :: a(n), b(n)
    a(2:n - 1) = 0.3*(b(1:n - 2) + b(3:n)) - b(2:n - 1)
  end subroutine

  subroutine normalise(n, a, b, c)
    integer :: n
    real(8) :: a(n), b(n), c(n)
    a = b/sqrt(b*b + c*c)
  end subroutine

  subroutine dot(n, a, b, total)
    integer :: n
    real(8) :: a(n), b(n), total
    total = dot_product(a, b)
  end subroutine
end module

program hand_count
  use kernels
  implicit none
  integer, parameter :: n = 1003
  real(8) :: a(n), b(n) = 3, c(n) = 4, total
  real(4) :: x(n), y(n) = 50
  character(32) :: argument
  integer :: round, rounds

  call get_command_argument(1, argument)
  read (argument, *) rounds
  do round = 1, rounds
    call triad(n, a, b, c, 3d0)
    call stencil(n, x, y)
    call normalise(n, a, b, c)
    call dot(n, a, b, total)
  end do
  print *, int(total), int(x(2))
end program
