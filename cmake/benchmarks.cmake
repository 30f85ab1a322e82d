# The programs that benchmarks/run.sh runs. Those whose peer or harness is not installed are left out.
find_package(benchmark QUIET)
find_package(tsl-robin-map QUIET)

# A sanitizer's build would only compile them, so there they wait to be asked for.
set(when_to_build "")
if(HEDGEROW_SANITIZE)
  set(when_to_build EXCLUDE_FROM_ALL)
endif()

hedgerow_sources(benchmark_support_sources benchmarks/support)
add_library(benchmark_support STATIC EXCLUDE_FROM_ALL ${benchmark_support_sources})
target_compile_options(benchmark_support PRIVATE ${HEDGEROW_COLD_OPTIONS})
target_link_libraries(benchmark_support PUBLIC hedgerow_library gflags)

# hedgerow_benchmark(NAME FOLDER [LIBRARY...])
function(hedgerow_benchmark name folder)
  hedgerow_sources(sources benchmarks/${folder})
  # Highway includes a source once for every instruction set, so that is compiled alone.
  set(alone ${sources})
  list(FILTER alone INCLUDE REGEX "/fma_loop\\.cc$")
  list(REMOVE_ITEM sources ${alone} "")
  hedgerow_units(${name}_units ${sources})
  add_executable(${name} ${when_to_build} ${${name}_units} ${alone})
  target_link_libraries(${name} PRIVATE benchmark_support ${ARGN})
endfunction()

# Runs a benchmark at a small size, which tests that it works and asks nothing of its speed.
function(hedgerow_try_benchmark name)
  if(HEDGEROW_BUILD_TESTS AND NOT HEDGEROW_SANITIZE)
    add_test(NAME Benchmarks.${name} COMMAND ${name} ${ARGN})
  endif()
endfunction()

hedgerow_benchmark(gpu_benchmark gpu)
hedgerow_benchmark(lookup_benchmark lookup)
hedgerow_benchmark(scoring_benchmark scoring)
hedgerow_benchmark(serving_benchmark serving)
add_dependencies(serving_benchmark hedgerow)
hedgerow_try_benchmark(serving_benchmark $<TARGET_FILE:hedgerow> serving-trial --rows=2000 --deltas=3
                       --seconds=0.02)
hedgerow_benchmark(table_benchmark tables)
hedgerow_try_benchmark(table_benchmark . --grow_to=10000)
# These time only the library's code.
foreach(name gpu_benchmark lookup_benchmark scoring_benchmark serving_benchmark table_benchmark)
  target_compile_options(${name} PRIVATE ${HEDGEROW_COLD_OPTIONS})
endforeach()

if(tsl-robin-map_FOUND)
  hedgerow_benchmark(map_benchmark map tsl::robin_map)
  hedgerow_try_benchmark(map_benchmark --keys=20000)
endif()
if(benchmark_FOUND)
  hedgerow_benchmark(micro_benchmarks micro benchmark::benchmark hwy::hwy PkgConfig::xxhash)
  hedgerow_try_benchmark(micro_benchmarks --benchmark_min_time=0.001 --benchmark_filter=-:4000000)
endif()
