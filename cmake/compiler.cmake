# Clang builds the fuzzer, against GCC's standard library.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Hedgerow needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer one, in a new build folder.")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  else()
    # The build type is the other project's to choose, but an unoptimised library is of no use.
    string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
  endif()
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# No source is a module, and the scan for them would preprocess each one again.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

find_program(HEDGEROW_CCACHE ccache)
if(HEDGEROW_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # The base folder lets another clone of the same sources reuse the cache. Depend mode saves a run
  # of the preprocessor on each miss, and precompiled headers need the sloppiness.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime
      ${HEDGEROW_CCACHE})
endif()

set(options
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  # These guess at paths through the standard library that cannot be taken.
  -Wno-free-nonheap-object -Wno-maybe-uninitialized -Wdangling-pointer=1
  # Fusing a multiply and an add is always explicit, so fused and unfused plans round alike.
  -ffp-contract=off
  # Lets square roots and selections vectorise. Neither changes a result.
  -fno-math-errno -fno-trapping-math
  -fno-semantic-interposition)
if(HEDGEROW_WERROR)
  list(APPEND options -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${options}>")
# Lets LD_LIBRARY_PATH come before our own search paths, which not every linker does by default.
add_link_options(LINKER:--enable-new-dtags)

# SSSE3 gains little over the portable code, and each target costs build time. Threads share the
# same memory on every target, so ThreadSanitizer needs only one that is quick.
if(HEDGEROW_SANITIZE STREQUAL "thread")
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3)")
else()
  add_compile_definitions(HWY_DISABLED_TARGETS=HWY_SSSE3)
endif()

if(HEDGEROW_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
  # Without the time stamp, ccache may reuse a precompiled header.
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                      -fno-omit-frame-pointer "SHELL:-Xclang -fno-pch-timestamp" -w)
  add_link_options(-fsanitize=address,undefined)
elseif(HEDGEROW_SANITIZE)
  # -Og compiles as quickly as -O0, as it leaves less code to instrument.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -D_GLIBCXX_ASSERTIONS")
  set(HEDGEROW_KERNEL_OPTIONS -O1)
  set(HEDGEROW_SANITIZER_OPTIONS
      -g1 -fsanitize=${HEDGEROW_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
      # These check each use of a pointer, and their 100 MB of records slow every start and exit.
      # AddressSanitizer still finds a bad access, and the fuzzer keeps them.
      -fno-sanitize=null,alignment,vptr,pointer-overflow
      # xxHash's forced inlining through pointers fails at -Og.
      -DXXH_NO_INLINE_HINTS=1
      # The plain build gives the warnings. Here the sanitizers and larger units add false ones.
      -w)
  add_compile_options(${HEDGEROW_SANITIZER_OPTIONS})
  add_link_options(-fsanitize=${HEDGEROW_SANITIZE})
elseif(CMAKE_BUILD_TYPE STREQUAL "Release" OR NOT (CMAKE_BUILD_TYPE OR CMAKE_CONFIGURATION_TYPES))
  # The kernels rely on the compiler's vectoriser.
  set(HEDGEROW_KERNEL_OPTIONS -O3)
  set(HEDGEROW_COLD_OPTIONS -O1)
endif()

# What is precompiled. None of it is ours, so an edit rebuilds only the sources that it reaches.
set(HEDGEROW_STANDARD_HEADERS
    <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <condition_variable> <deque>
    <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span>
    <stdexcept> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>)
set(HEDGEROW_PROTOBUF_HEADERS
    ${HEDGEROW_STANDARD_HEADERS} <google/protobuf/extension_set.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/message.h>)
