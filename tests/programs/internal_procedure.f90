! Passing an internal procedure that uses its host's variables makes a trampoline on the stack.
module quadrature
contains
   function total(f, n)
      interface
         real(8) function f(x)
            real(8), value :: x
         end function
      end interface
      integer, value :: n
      real(8) :: total
      integer :: i
      total = 0
      do i = 1, n
         total = total + f(real(i, 8))
      end do
   end function
end module

program internal_procedure
   use quadrature
   integer, parameter :: n = 20000000
   real(8) :: slope
   slope = command_argument_count() + 2
   print *, total(line, n)
   print '(a, i0)', 'flops quadrature::total ', n
contains
   real(8) function line(x)
      real(8), value :: x
      line = slope*x
   end function
end program
