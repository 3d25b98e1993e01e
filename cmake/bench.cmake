# `headroom bench` executes one of these programs, so that `headroom` links neither OpenMP nor MPI:
# headroom-bench, which is one process, and headroom-bench-MPI for each MPI.
find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB bench_sources CONFIGURE_DEPENDS src/bench/*.c src/bench/*/*.c)
file(GLOB bench_mpi_sources CONFIGURE_DEPENDS src/bench/ranks/mpi*.c)
file(GLOB bench_alone_sources CONFIGURE_DEPENDS src/bench/ranks/alone*.c)
list(REMOVE_ITEM bench_sources ${bench_mpi_sources} ${bench_alone_sources})
list(FILTER bench_sources EXCLUDE REGEX "/bench/files/[^/]*$") # they are in the library
find_path(OPENCL_HEADERS CL/cl.h)
if(OPENCL_HEADERS)
  list(FILTER bench_sources EXCLUDE REGEX "/device/absent\\.c$")
else()
  list(FILTER bench_sources EXCLUDE REGEX "/device/devices?\\.c$")
endif()
add_library(benchmarks STATIC ${bench_sources})
target_link_libraries(benchmarks PUBLIC libheadroom OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
if(OPENCL_HEADERS)
  target_include_directories(benchmarks SYSTEM PRIVATE ${OPENCL_HEADERS})
endif()
target_compile_options(benchmarks PRIVATE -O2 -fno-math-errno
  $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # `omp simd` is a wish

# The OpenCL kernels' text; see src/bench/device/device.h.
file(GLOB bench_kernels CONFIGURE_DEPENDS src/bench/*/*.cl)
foreach(kernel ${bench_kernels})
  cmake_path(GET kernel STEM stem)
  set(source ${CMAKE_BINARY_DIR}/${stem}_cl.S)
  configure_file(src/bench/device/kernel_text.S ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${kernel})
  target_sources(benchmarks PRIVATE ${source})
endforeach()

# The tuned loops; see src/bench/loops.h.
file(GLOB bench_loops CONFIGURE_DEPENDS src/bench/*/loops/*.c)
function(hr_bench_build name vector_bytes)
  foreach(bits 64 32)
    math(EXPR other_bits "96 - ${bits}")
    set(sources ${bench_loops})
    list(FILTER sources EXCLUDE REGEX "_f${other_bits}\\.c$")
    if(NOT sources)
      continue()
    endif()
    set(build f${bits}_${name})
    add_library(bench_${build} OBJECT ${sources})
    target_link_libraries(bench_${build} PRIVATE hr_options OpenMP::OpenMP_C)
    target_compile_definitions(bench_${build} PRIVATE
      HR_VEC_BUILD=${build} HR_VEC_BYTES=${vector_bytes} HR_REAL_BITS=${bits})
    target_compile_options(bench_${build} PRIVATE ${ARGN} -O2 -fno-sanitize=all -ffp-contract=off
      -fno-math-errno -falign-loops=64 $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
    target_sources(benchmarks PRIVATE $<TARGET_OBJECTS:bench_${build}>)
  endforeach()
endfunction()

hr_bench_build(scalar 0 -fno-tree-vectorize -fno-tree-slp-vectorize)
if(HR_PROCESSOR STREQUAL x86_64)
  hr_bench_build(sse2 16)
  hr_bench_build(avx2 32 -mavx2 -mfma)
  hr_bench_build(avx512 64 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
else()
  hr_bench_build(neon 16)
endif()

file(GLOB bench_cli_sources CONFIGURE_DEPENDS src/cli/bench/*.c)
add_library(bench_cli OBJECT ${bench_cli_sources} src/cli/tell.c)
target_link_libraries(bench_cli PUBLIC benchmarks)

add_executable(headroom-bench ${bench_alone_sources})
target_link_libraries(headroom-bench PRIVATE bench_cli)
add_dependencies(headroom headroom-bench)
hr_mpi_targets(headroom-bench EXECUTABLE SOURCES ${bench_mpi_sources} LIBRARIES bench_cli)

add_executable(headroom-probe-opencl src/cli/probe/opencl.c)
target_link_libraries(headroom-probe-opencl PRIVATE benchmarks)
add_dependencies(headroom headroom-probe-opencl)
