# The probes of `machine --full` that need OpenMP or MPI are programs of their own, so that
# `headroom` links neither.
function(hr_openmp_probe runtime library)
  add_executable(headroom-probe-${runtime} src/machine/probe/programs/openmp.c)
  target_compile_options(headroom-probe-${runtime} PRIVATE -fopenmp -O2 -fno-sanitize=all)
  target_link_libraries(headroom-probe-${runtime} PRIVATE hr_options ${library})
  add_dependencies(headroom headroom-probe-${runtime})
endfunction()

# LLVM's runtime also has the entry points that GCC's code calls.
find_library(LLVM_OPENMP_LIBRARY NAMES omp libomp.so.5)
if(LLVM_OPENMP_LIBRARY)
  hr_openmp_probe(llvm ${LLVM_OPENMP_LIBRARY})
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  hr_openmp_probe(gnu gomp)
endif()

hr_mpi_targets(headroom-probe EXECUTABLE LIBRARIES m
  SOURCES src/machine/probe/programs/messages.c src/machine/message_fit.c
    src/base/numbers/least_squares.c src/base/memory.c)
foreach(mpi openmpi mpich)
  find_program(MPIEXEC_${mpi} NAMES mpiexec.${mpi} mpiexec NAMES_PER_DIR
    HINTS ${MPI_${mpi}_PREFIX}/bin)
  string(TOUPPER ${mpi} name)
  set_property(SOURCE src/machine/probe/parallel.c APPEND PROPERTY
    COMPILE_DEFINITIONS HR_MPIEXEC_${name}="${MPIEXEC_${mpi}}")
endforeach()
