cmake_minimum_required(VERSION 4.4)
project(Hedgerow VERSION 0.1.0 LANGUAGES CXX)

option(HEDGEROW_BUILD_TESTS "Build the tests" OFF)
option(HEDGEROW_FUZZ "Build the fuzzer, with Clang" OFF)
option(HEDGEROW_WERROR "Treat compiler warnings as errors" OFF)
option(HEDGEROW_INSTALL "Add the rules for installing" ${PROJECT_IS_TOP_LEVEL})
set(HEDGEROW_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/subproject.cmake)
endif()
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/units.cmake)

# Sources are found by folder, so that a new operator edits no other file.
function(hedgerow_sources out)
  list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  set(${out} ${found} PARENT_SCOPE)
endfunction()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} proto/*.proto)
list(TRANSFORM protos REPLACE "(.+)\\.proto" "${generated}/\\1.pb.cc" OUTPUT_VARIABLE proto_sources)
list(TRANSFORM proto_sources REPLACE "cc$" "h" OUTPUT_VARIABLE proto_headers)
add_custom_command(
  OUTPUT ${proto_sources} ${proto_headers}
  COMMAND protobuf::protoc --cpp_out=${generated} ${protos}
  DEPENDS ${protos}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(hedgerow_protos DEPENDS ${proto_headers})
set_source_files_properties(${proto_sources} PROPERTIES COMPILE_OPTIONS -w)

# Highway includes each kernel's source once for every instruction set, so they are compiled alone.
hedgerow_sources(kernel_sources kernels/cpu kernels/gpu)
if(HEDGEROW_SANITIZE STREQUAL "thread")
  list(FILTER kernel_sources EXCLUDE REGEX "parallel_tbb\\.cc$")
  list(APPEND kernel_sources tests/thread_backend/parallel_threads.cc)
endif()
set_source_files_properties(${kernel_sources} PROPERTIES
  COMPILE_OPTIONS "${HEDGEROW_KERNEL_OPTIONS}" SKIP_PRECOMPILE_HEADERS ON)

set(library_dependencies
    blis::serial date::date glog::glog hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json
    PkgConfig::xxhash PkgConfig::zstd TBB::tbb PkgConfig::isal ${simdjson_LINK_LIBRARIES}
    ${utf8proc_LINK_LIBRARIES} ${CMAKE_DL_LIBS})

# Compiled alone, so that a new version rebuilds nothing else.
set(version_source ${PROJECT_SOURCE_DIR}/hedgerow/library.cc)
set_source_files_properties(${version_source} PROPERTIES
  COMPILE_DEFINITIONS HEDGEROW_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

# Cold code has no loop over examples or rows, and most of it includes protobuf. It is built apart,
# with less optimisation and protobuf's headers precompiled, for a short compile.
hedgerow_sources(cold_sources executor/passes executor/program jobs hedgerow)
hedgerow_sources(hot_jobs jobs/editing jobs/export jobs/logs jobs/metrics jobs/scoring jobs/serving)
list(REMOVE_ITEM cold_sources ${hot_jobs} ${version_source})
hedgerow_units(cold_units ${cold_sources})
add_library(hedgerow_cold OBJECT ${cold_units} ${version_source} ${proto_sources})
add_dependencies(hedgerow_cold hedgerow_protos)
set_target_properties(hedgerow_cold PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(hedgerow_cold PRIVATE ${HEDGEROW_COLD_OPTIONS})
target_include_directories(hedgerow_cold PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(hedgerow_cold SYSTEM PRIVATE ${generated})
target_link_libraries(hedgerow_cold PRIVATE protobuf::libprotobuf ${library_dependencies})
target_precompile_headers(hedgerow_cold PRIVATE ${HEDGEROW_PROTOBUF_HEADERS})

# One shared library holds the registries, for the binary and for every plug-in.
hedgerow_sources(library_sources framework operators data executor jobs)
list(FILTER library_sources EXCLUDE REGEX "/(framework|operators)/(cuda|mpi)/")
list(REMOVE_ITEM library_sources ${cold_sources})
hedgerow_units(library_units ${library_sources})
add_library(hedgerow_library SHARED ${kernel_sources} ${library_units} $<TARGET_OBJECTS:hedgerow_cold>)
target_precompile_headers(hedgerow_library PRIVATE ${HEDGEROW_STANDARD_HEADERS})
add_library(Hedgerow::hedgerow ALIAS hedgerow_library)
add_dependencies(hedgerow_library hedgerow_protos)
set_target_properties(hedgerow_library PROPERTIES OUTPUT_NAME hedgerow)
# The cache of examples knows its own build by this hash.
target_link_options(hedgerow_library PRIVATE LINKER:--build-id)
# The library calls its own copy of an inline function: a program's may be unoptimised or not
# sanitized, and looking for it slows every start.
target_link_options(hedgerow_library PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(hedgerow_library PUBLIC cxx_std_23)
target_include_directories(hedgerow_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(hedgerow_library SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(hedgerow_library
  PUBLIC $<BUILD_INTERFACE:protobuf::libprotobuf>
  PRIVATE ${library_dependencies})

# The library finds shipped models through this link until it is installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models ${PROJECT_BINARY_DIR}/shipped_models SYMBOLIC)

hedgerow_sources(cli_sources tools/cli)
hedgerow_units(cli_units ${cli_sources})
add_executable(hedgerow ${cli_units})
target_compile_options(hedgerow PRIVATE ${HEDGEROW_COLD_OPTIONS})
target_precompile_headers(hedgerow PRIVATE ${HEDGEROW_PROTOBUF_HEADERS})
target_link_libraries(hedgerow PRIVATE hedgerow_library gflags glog::glog)

# What tools/build.sh builds, even in a folder that is configured with tests.
add_custom_target(hedgerow_product)
add_dependencies(hedgerow_product hedgerow)

include(cmake/cuda.cmake)
include(cmake/mpi.cmake)
include(cmake/python.cmake)
include(cmake/parquet.cmake)
include(cmake/serve.cmake)
if(HEDGEROW_INSTALL)
  include(cmake/install.cmake)
endif()

# A project that has fetched this one gets nothing below, and the command only if it needs it.
if(NOT PROJECT_IS_TOP_LEVEL)
  if(NOT HEDGEROW_INSTALL)
    set_target_properties(hedgerow PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  return()
endif()

# The examples of a user's operator, loss and hook: hedgerow --plugin=build/swish_plugin.so
add_library(swish_plugin MODULE examples/swish_op.cc)
add_library(sign_plugin MODULE examples/sign_hook.cc)
add_library(focal_plugin MODULE examples/focal_loss.cc)
foreach(plugin swish_plugin sign_plugin focal_plugin)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
  target_link_libraries(${plugin} PRIVATE Hedgerow::hedgerow)
  add_dependencies(hedgerow_product ${plugin})
endforeach()

include(cmake/packages.cmake)
if(HEDGEROW_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/benchmarks.cmake)
if(HEDGEROW_FUZZ)
  include(cmake/fuzz.cmake)
endif()
