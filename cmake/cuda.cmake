# The CUDA module: all folders named cuda. What lies under their `vendor` folders calls NVIDIA's
# libraries. The rest also runs on the tests' simulated GPUs, and so is compiled without nvcc too.
option(HEDGEROW_CUDA "Build the CUDA module, if nvcc, cuDNN and NCCL are found"
       ${PROJECT_IS_TOP_LEVEL})
set(HEDGEROW_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "As CMAKE_CUDA_ARCHITECTURES")

file(GLOB HEDGEROW_CUDA_KERNELS CONFIGURE_DEPENDS kernels/cuda/*.cu operators/cuda/*.cu)
file(GLOB common_sources CONFIGURE_DEPENDS kernels/cuda/*.cc framework/cuda/*.cc operators/cuda/*.cc)
hedgerow_units(common_units ${common_sources})
add_library(hedgerow_cuda_common OBJECT EXCLUDE_FROM_ALL ${common_units})
set_target_properties(hedgerow_cuda_common PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(hedgerow_cuda_common PRIVATE ${HEDGEROW_COLD_OPTIONS})
target_precompile_headers(hedgerow_cuda_common PRIVATE ${HEDGEROW_STANDARD_HEADERS})
target_link_libraries(hedgerow_cuda_common PRIVATE hedgerow_library)

if(NOT HEDGEROW_CUDA OR HEDGEROW_SANITIZE)
  return()
endif()

# An nvcc on the path may be a script that hides where the toolkit is.
find_program(HEDGEROW_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(HEDGEROW_NVCC)
  cmake_path(SET toolkit NORMALIZE ${HEDGEROW_NVCC}/../..)
  execute_process(COMMAND ${HEDGEROW_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
  string(REGEX MATCH "release ([0-9]+)" nvcc_banner "${nvcc_banner}")
  set(nvcc_major "${CMAKE_MATCH_1}")
  find_path(HEDGEROW_CUDA_INCLUDE cuda_runtime_api.h HINTS ${toolkit}/include)
  # nvcc 13.0 refuses GCC 16. The module's other sources are still compiled with that.
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12)
  set(needs HEDGEROW_CUDA_INCLUDE CMAKE_CUDA_HOST_COMPILER)
  foreach(library cudart cublasLt cudnn nccl)
    find_library(HEDGEROW_${library} ${library} HINTS ${toolkit}/lib64 ${toolkit}/lib)
    list(APPEND needs HEDGEROW_${library})
  endforeach()
endif()
foreach(need HEDGEROW_NVCC ${needs})
  if(NOT ${need} OR nvcc_major LESS 13)
    message(STATUS "No CUDA module: it needs CUDA 13, cuDNN, NCCL and a g++-12 to g++-15 for nvcc "
                   "(${need} is ${${need}})")
    return()
  endif()
endforeach()

set(CMAKE_CUDA_COMPILER ${HEDGEROW_NVCC})
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
set(CMAKE_CUDA_ARCHITECTURES ${HEDGEROW_CUDA_ARCHITECTURES})
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
# The newest that nvcc 13.0 has, so the headers that kernels include keep to it.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")

file(GLOB vendor_kernels CONFIGURE_DEPENDS kernels/cuda/vendor/*.cu)
add_library(hedgerow_cuda_kernels OBJECT ${HEDGEROW_CUDA_KERNELS} ${vendor_kernels})
set_target_properties(hedgerow_cuda_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hedgerow_cuda_kernels PRIVATE ${PROJECT_SOURCE_DIR})
# The arithmetic is the CPU's: nothing is fused unless written so, and denormals are flushed.
target_compile_options(hedgerow_cuda_kernels PRIVATE
  --extended-lambda --expt-relaxed-constexpr --fmad=false --ftz=true
  $<$<BOOL:${HEDGEROW_WERROR}>:--Werror=all-warnings>)

file(GLOB vendor_sources CONFIGURE_DEPENDS kernels/cuda/vendor/*.cc framework/cuda/vendor/*.cc)
hedgerow_units(vendor_units ${vendor_sources})
add_library(hedgerow_cuda SHARED ${vendor_units} $<TARGET_OBJECTS:hedgerow_cuda_common>
            $<TARGET_OBJECTS:hedgerow_cuda_kernels>)
set_target_properties(hedgerow_cuda PROPERTIES LINKER_LANGUAGE CXX)
target_compile_options(hedgerow_cuda PRIVATE ${HEDGEROW_COLD_OPTIONS})
target_include_directories(hedgerow_cuda SYSTEM PUBLIC ${HEDGEROW_CUDA_INCLUDE})
target_link_options(hedgerow_cuda PRIVATE LINKER:--no-undefined)
target_link_libraries(hedgerow_cuda PUBLIC hedgerow_library ${HEDGEROW_cudart}
                      PRIVATE ${HEDGEROW_cublasLt} ${HEDGEROW_cudnn} ${HEDGEROW_nccl})
add_dependencies(hedgerow_product hedgerow_cuda)
