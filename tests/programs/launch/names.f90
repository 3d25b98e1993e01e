module grid
contains
  subroutine relax(x)
    real(8) :: x
    x = x / 2
  end subroutine
end module

subroutine advance(x)
  real(8) :: x
  !$omp parallel reduction(+:x) num_threads(1)
  x = x + 1
  !$omp end parallel
end subroutine

program ocean
  use grid
  real(8) :: x = 1
  call relax(x)
  call advance(x)
  print *, x
end program
