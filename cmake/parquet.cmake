# The helper program that reads Parquet. The scripts in tools/ fetch Arrow and set this folder.
set(HEDGEROW_ARROW "" CACHE PATH "A folder with Arrow's include/, libarrow.so.N and libparquet.so.N")

if(HEDGEROW_ARROW)
  file(GLOB arrow_libraries ${HEDGEROW_ARROW}/libarrow.so.* ${HEDGEROW_ARROW}/libparquet.so.*)
endif()
if(NOT arrow_libraries)
  message(STATUS "No Parquet helper: it needs Apache Arrow (HEDGEROW_ARROW is '${HEDGEROW_ARROW}')")
  return()
endif()

# With its own copies the helper can be moved, and outlives the cache.
file(COPY ${arrow_libraries} DESTINATION ${PROJECT_BINARY_DIR}/arrow)
list(TRANSFORM arrow_libraries REPLACE ".*/" "${PROJECT_BINARY_DIR}/arrow/")
add_library(hedgerow_arrow INTERFACE)
target_include_directories(hedgerow_arrow SYSTEM INTERFACE ${HEDGEROW_ARROW}/include)
target_link_libraries(hedgerow_arrow INTERFACE ${arrow_libraries})
if(HEDGEROW_SANITIZE)
  # Arrow is not instrumented, and a sanitized process is slow to start.
  target_compile_options(hedgerow_arrow INTERFACE -fno-sanitize=all)
  target_link_options(hedgerow_arrow INTERFACE -fno-sanitize=all)
endif()

hedgerow_sources(parquet_sources tools/parquet)
hedgerow_units(parquet_units ${parquet_sources})
add_executable(hedgerow-parquet ${parquet_units})
target_include_directories(hedgerow-parquet PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hedgerow-parquet PRIVATE hedgerow_arrow)
add_dependencies(hedgerow_product hedgerow-parquet)
