find_package(GTest REQUIRED)
include(GoogleTest)

hedgerow_sources(test_sources .)
list(FILTER test_sources EXCLUDE REGEX "/thread_backend/")
add_executable(hedgerow_tests ${test_sources})
# Tests spend their time in the library, so they are built for a short compile.
target_compile_options(hedgerow_tests PRIVATE -O0)
target_precompile_headers(hedgerow_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
# Only this file differs between clones, so the others stay in ccache.
set_source_files_properties(support/paths.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS
  "HEDGEROW_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";HEDGEROW_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_link_libraries(hedgerow_tests
  PRIVATE hedgerow_library GTest::gmock_main hwy::hwy nlohmann_json::nlohmann_json)
gtest_discover_tests(hedgerow_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
