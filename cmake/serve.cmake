# The server, which the binary and the tests link. Boost.Beast is all headers, so no command has
# another library to load.
find_package(Boost 1.74 CONFIG REQUIRED)

hedgerow_sources(serve_sources tools/serve)
hedgerow_units(serve_units ${serve_sources})
add_library(hedgerow_serve STATIC EXCLUDE_FROM_ALL ${serve_units})
target_link_libraries(hedgerow_serve
  PUBLIC hedgerow_library
  PRIVATE Boost::headers glog::glog nlohmann_json::nlohmann_json ${simdjson_LINK_LIBRARIES})
# Beast's templates are slow to compile, and little of a request's time is theirs.
set(http_units ${serve_units})
list(FILTER http_units INCLUDE REGEX "serve[_/]http")
set_source_files_properties(${http_units} PROPERTIES COMPILE_OPTIONS "${HEDGEROW_COLD_OPTIONS}")
target_link_libraries(hedgerow PRIVATE hedgerow_serve)
if(HEDGEROW_SANITIZE STREQUAL "thread")
  # GCC warns that it cannot see Asio's fences. That could add false reports, but hide none.
  set_property(SOURCE ${http_units} APPEND PROPERTY COMPILE_OPTIONS -Wno-tsan)
endif()
