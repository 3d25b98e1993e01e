! Named regions for `headroom run`, in Fortran 2003. Compile this file with your program. Without
! the profiler each call tests one pointer.
!
!     use headroom
!     call headroom_begin("halo")
!     call exchange(grid)
!     call headroom_end("halo")
!
! MIT licence.
module headroom
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: headroom_begin, headroom_end, headroom_pause, headroom_resume

    abstract interface
        subroutine mark_entry(request, name, most_bytes) bind(c)
            import :: c_int, c_char, c_size_t
            integer(c_int), value :: request
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: most_bytes
        end subroutine
    end interface

    interface
        type(c_funptr) function dlsym(library, symbol) bind(c)
            import :: c_funptr, c_ptr, c_char
            type(c_ptr), value :: library
            character(kind=c_char), intent(in) :: symbol(*)
        end function
    end interface

    ! One word, so that threads which race to fill it do no harm. 0 is no profiler.
    integer(c_intptr_t), parameter :: not_sought = -1
    integer(c_intptr_t), volatile, save :: entry_address = not_sought

contains

    ! A region belongs to the calling thread, and may hold others. Trailing blanks do not count.
    recursive subroutine headroom_begin(name)
        character(*), intent(in) :: name
        if (entry_address /= 0) call mark(0_c_int, name)
    end subroutine

    recursive subroutine headroom_end(name)
        character(*), intent(in) :: name
        if (entry_address /= 0) call mark(1_c_int, name)
    end subroutine

    ! What any thread of the process does from here to headroom_resume stays out of the report.
    recursive subroutine headroom_pause()
        if (entry_address /= 0) call mark(2_c_int, " ")
    end subroutine

    recursive subroutine headroom_resume()
        if (entry_address /= 0) call mark(3_c_int, " ")
    end subroutine

    recursive subroutine mark(request, name)
        integer(c_int), intent(in) :: request
        character(*), intent(in) :: name
        procedure(mark_entry), pointer :: serve
        if (entry_address == not_sought) &
            entry_address = transfer(dlsym(c_null_ptr, "headroom_mark_v1"//c_null_char), not_sought)
        if (entry_address == 0) return
        call c_f_procpointer(transfer(entry_address, c_null_funptr), serve)
        call serve(request, name, len_trim(name, c_size_t))
    end subroutine

end module
