# A project of your own. Copy this folder, and then:
#   cmake -B build [-DCMAKE_PREFIX_PATH=TREE]     with Hedgerow installed
#   cmake -B build -DHEDGEROW_GIT_URL=URL         or to fetch and build it
cmake_minimum_required(VERSION 4.4)
project(Clicks LANGUAGES CXX)

set(HEDGEROW_GIT_URL "" CACHE STRING "Fetch Hedgerow from here, instead of using an installed one")
set(HEDGEROW_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(HEDGEROW_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Hedgerow GIT_REPOSITORY ${HEDGEROW_GIT_URL} GIT_TAG ${HEDGEROW_GIT_TAG})
  FetchContent_MakeAvailable(Hedgerow)
else()
  find_package(Hedgerow 0.1 REQUIRED)
endif()

# Nothing calls into these, so the linker would drop them from a static library.
add_library(extensions OBJECT softsign_op.cc normalized_sgd.cc limit_gradient_hook.cc)
set_target_properties(extensions PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(extensions PUBLIC Hedgerow::hedgerow)

add_executable(clicks main.cc)
target_link_libraries(clicks PRIVATE extensions)

# The same for the command: hedgerow predict MODEL --plugin=build/libclicks_plugin.so
add_library(clicks_plugin MODULE)
target_link_libraries(clicks_plugin PRIVATE extensions)
