! The same calls through each of MPI's three Fortran bindings, on 2 ranks.
subroutine with_header(other)
    implicit none
    include 'mpif.h'
    integer :: other, request, error
    double precision :: out(4), in(4)
    out = 1
    call MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, request, error)
    call MPI_Send(out, 1, MPI_DOUBLE_PRECISION, other, 1, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
end subroutine

subroutine with_module(other)
    use mpi
    implicit none
    integer :: other, requests(1), error, absolute
    integer(MPI_ADDRESS_KIND) :: address(1)
    double precision, volatile :: out(4), in(4)
    out = 1
    call MPI_Get_address(out, address(1), error)
    call MPI_Type_create_hindexed(1, [2], address, MPI_DOUBLE_PRECISION, absolute, error)
    call MPI_Type_commit(absolute, error)
    call MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send(MPI_BOTTOM, 1, absolute, other, 2, MPI_COMM_WORLD, error)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error)
end subroutine

program bindings
    use mpi_f08
    implicit none
    integer :: rank
    type(MPI_Request) :: request
    type(MPI_File) :: file
    double precision, asynchronous :: out(4), in(4)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call with_header(1 - rank)
    call with_module(1 - rank)
    out = rank + 1
    call MPI_Irecv(in, 4, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, request)
    call MPI_Send(out, 4, MPI_DOUBLE_PRECISION, 1 - rank, 3, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 2, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD)
    call MPI_File_open(MPI_COMM_WORLD, 'named', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_close(file)
    if (rank == 0) print '(4F4.0)', out
    call MPI_Finalize()
end program
