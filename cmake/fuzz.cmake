# The fuzzer, which tools/fuzz.sh builds and runs.

# No target does arithmetic or runs a step, so that code gets the shortest compile.
set(kernels ${kernel_sources})
list(FILTER kernels EXCLUDE REGEX "/text[^/]*$")
set(steps ${library_units} ${cold_units})
list(FILTER steps INCLUDE REGEX "/(executor(_gpu)?|jobs_(metrics|scoring|training))_[0-9]+\\.cc$")
set_source_files_properties(${kernels} ${steps} PROPERTIES
  COMPILE_OPTIONS "-O0;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)

hedgerow_sources(fuzz_sources tests/fuzz)
list(FILTER fuzz_sources EXCLUDE REGEX "_test\\.cc$")
file(GLOB fuzz_support tests/support/memory_file_system.cc tests/support/tables.cc
                       tests/support/wire_arrays.cc
                       tests/framework/checkpoint/sample_model.cc)
hedgerow_units(fuzz_units ${fuzz_sources} ${fuzz_support})
add_executable(hedgerow_fuzz ${fuzz_units} tests/support/paths.cc)
set_source_files_properties(tests/support/paths.cc PROPERTIES COMPILE_DEFINITIONS
  "HEDGEROW_SANITIZED=1;HEDGEROW_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";HEDGEROW_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
# Only the product's coverage is to guide the search.
target_compile_options(hedgerow_fuzz PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER}
          -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE lib_fuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
# The library calls libFuzzer's hooks, which only the executable has.
set_target_properties(hedgerow_fuzz PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(hedgerow_fuzz PRIVATE hedgerow_serve PkgConfig::zstd ZLIB::ZLIB
                      $<LINK_LIBRARY:WHOLE_ARCHIVE,${lib_fuzzer}>)
