find_package(GTest REQUIRED)
include(GoogleTest)

hedgerow_sources(test_sources .)
list(FILTER test_sources EXCLUDE REGEX "/thread_backend/")
if(HEDGEROW_SANITIZE STREQUAL "thread")
  # Only suites named *Threads* run under ThreadSanitizer, so the other tests are not built.
  foreach(source IN LISTS test_sources)
    file(STRINGS ${source} threaded REGEX "TEST[_A-Z]*\\([A-Za-z0-9]*Threads")
    if(source MATCHES "_test\\.cc$" AND NOT threaded)
      list(REMOVE_ITEM test_sources ${source})
    endif()
  endforeach()
endif()
add_executable(hedgerow_tests ${test_sources})
# Tests spend their time in the library, so they are built for a short compile.
target_compile_options(hedgerow_tests PRIVATE -O0)
target_precompile_headers(hedgerow_tests
  PRIVATE ${HEDGEROW_STANDARD_HEADERS} <filesystem> <random> <gmock/gmock.h> <gtest/gtest.h>)
# Only this file differs between clones, so the others stay in ccache.
set_source_files_properties(support/paths.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS
  "HEDGEROW_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";HEDGEROW_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_link_libraries(hedgerow_tests
  PRIVATE hedgerow_library GTest::gmock_main hwy::hwy nlohmann_json::nlohmann_json
          PkgConfig::xxhash PkgConfig::zstd ZLIB::ZLIB)
add_dependencies(hedgerow_tests hedgerow swish_plugin sign_plugin)
if(NOT HEDGEROW_SANITIZE)
  gtest_discover_tests(hedgerow_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 600)
  return()
endif()

# A sanitized process takes half a second to start, so the tests run in a few large shards.
set(shards 8)
set(filter "")
if(HEDGEROW_SANITIZE STREQUAL "thread")
  set(filter "--gtest_filter=*Threads*.*")
endif()
foreach(number RANGE 1 ${shards})
  math(EXPR index "${number} - 1")
  add_test(NAME shard_${number} COMMAND hedgerow_tests --gtest_brief=1 ${filter})
  set_tests_properties(shard_${number} PROPERTIES
    TIMEOUT 1200 ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
endforeach()
