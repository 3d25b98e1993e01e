! Two threads take each kind of lock in turn. Prints the seconds that they waited.
program locks
  use omp_lib
  use iso_c_binding
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer(omp_lock_kind) :: plain
  integer(omp_nest_lock_kind) :: nested
  double precision :: waited, start

  waited = 0
  call omp_init_lock(plain)
  call omp_init_nest_lock(nested)
  !$omp parallel num_threads(2) private(start) reduction(+:waited)
  start = omp_get_wtime()
  call omp_set_lock(plain)
  waited = waited + omp_get_wtime() - start
  call usleep(60000)
  call omp_unset_lock(plain)
  !$omp barrier
  start = omp_get_wtime()
  call omp_set_nest_lock(nested)
  waited = waited + omp_get_wtime() - start
  call usleep(60000)
  call omp_unset_nest_lock(nested)
  !$omp end parallel
  print '(a, f10.6)', 'lock ', waited
end program
