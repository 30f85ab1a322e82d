find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the library, so they are built for a short compile. AddressSanitizer
# watches the library alone, and its build takes the tests' objects from the compiler's cache.
# ThreadSanitizer must see the tests' own locks too.
if(NOT HEDGEROW_SANITIZE STREQUAL "thread")
  set(CMAKE_CXX_FLAGS_RELEASE "-DNDEBUG -D_GLIBCXX_ASSERTIONS")
  get_directory_property(options COMPILE_OPTIONS)
  list(REMOVE_ITEM options ${HEDGEROW_SANITIZER_OPTIONS})
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
endif()

function(hedgerow_test_objects name)
  set(sources ${ARGN})
  if(HEDGEROW_SANITIZE STREQUAL "thread")
    # Only suites named *Threads* run under ThreadSanitizer, so the other tests are not built.
    foreach(source IN LISTS ARGN)
      file(STRINGS ${source} threaded REGEX "TEST[_A-Z]*\\([A-Za-z0-9]*Threads")
      if(source MATCHES "_test\\.cc$" AND NOT threaded)
        list(REMOVE_ITEM sources ${source})
      endif()
    endforeach()
  endif()
  hedgerow_units(${name}_units ${sources})
  add_library(${name} OBJECT ${${name}_units})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name}
    PUBLIC hedgerow_library GTest::gmock_main hwy::hwy nlohmann_json::nlohmann_json
           PkgConfig::xxhash PkgConfig::zstd ZLIB::ZLIB)
  if(name STREQUAL "test_support")
    target_precompile_headers(${name}
      PRIVATE ${HEDGEROW_STANDARD_HEADERS} <fstream> <random> <gmock/gmock.h> <gtest/gtest.h>
              <nlohmann/json.hpp>)
  else()
    target_precompile_headers(${name} REUSE_FROM test_support)
  endif()
endfunction()

# hedgerow_test_program(NAME PREFIX SHARDS OBJECT_LIBRARY...)
function(hedgerow_test_program name prefix shards)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE test_support operator_cases ${ARGN})
  if(NOT HEDGEROW_SANITIZE)
    gtest_discover_tests(${name} TEST_PREFIX "${prefix}" DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
    return()
  endif()
  # A sanitized process takes half a second to start, so the tests run in a few large shards.
  set(filter "")
  if(HEDGEROW_SANITIZE STREQUAL "thread")
    set(filter "--gtest_filter=*Threads*.*")
  endif()
  foreach(number RANGE 1 ${shards})
    math(EXPR index "${number} - 1")
    add_test(NAME ${prefix}shard_${number} COMMAND ${name} --gtest_brief=1 ${filter})
    set_tests_properties(${prefix}shard_${number} PROPERTIES
      TIMEOUT 1200 ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

hedgerow_sources(support_sources support)
list(FILTER support_sources EXCLUDE REGEX "/paths\\.cc$")
hedgerow_test_objects(test_support ${support_sources})
target_sources(test_support PRIVATE support/paths.cc)
# Only this file differs between clones and builds, so the others stay in ccache.
string(COMPARE NOTEQUAL "${HEDGEROW_SANITIZE}" "" sanitized)
set_source_files_properties(support/paths.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS
  "HEDGEROW_SANITIZED=${sanitized};HEDGEROW_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";HEDGEROW_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# The operators' cases serve both places.
file(GLOB case_sources operators/gradient_cases.cc operators/gradient_check.cc
                       operators/tensor_runner.cc)
hedgerow_test_objects(operator_cases ${case_sources})

hedgerow_sources(cpu_sources compatibility data executor framework fuzz hedgerow jobs kernels models
                 operators packaging tools)
list(REMOVE_ITEM cpu_sources ${case_sources} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/main.cc)
hedgerow_test_objects(cpu_tests ${cpu_sources})
hedgerow_test_program(hedgerow_tests "" 8 cpu_tests)
target_link_libraries(hedgerow_tests PRIVATE hedgerow_serve benchmark_support)
add_dependencies(hedgerow_tests hedgerow_product)
if(TARGET hedgerow-parquet)
  add_executable(write_parquet parquet_writer/main.cc)
  target_compile_options(write_parquet PRIVATE -O0)
  target_link_libraries(write_parquet PRIVATE hedgerow_arrow)
  add_dependencies(hedgerow_tests write_parquet)
endif()

if(TARGET hedgerow_python)
  file(GLOB python_tests CONFIGURE_DEPENDS tools/python/test_*.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME python.${name} COMMAND ${HEDGEROW_PYTHON} -B -m pytest --quiet ${file})
    set_tests_properties(python.${name} PROPERTIES
      TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()

# The same tests run on simulated GPUs, whose kernels are ours compiled for the host, and on real
# ones, where they report a skip if there is none.
hedgerow_sources(gpu_sources gpu)
hedgerow_sources(simulator_sources simulator)
hedgerow_test_objects(gpu_tests ${gpu_sources})
set_source_files_properties(${HEDGEROW_CUDA_KERNELS} PROPERTIES LANGUAGE CXX)
hedgerow_units(simulator_units ${simulator_sources} ${HEDGEROW_CUDA_KERNELS})
add_library(gpu_simulator OBJECT ${simulator_units})
target_compile_options(gpu_simulator PRIVATE ${HEDGEROW_SANITIZER_OPTIONS} -O1)
target_link_libraries(gpu_simulator PRIVATE hedgerow_library)
hedgerow_test_program(hedgerow_simulated_gpu_tests "simulated." 2
                      gpu_tests gpu_simulator hedgerow_cuda_common)
if(TARGET hedgerow_cuda)
  hedgerow_test_program(hedgerow_gpu_tests "gpu." 1 gpu_tests hedgerow_cuda)
endif()
