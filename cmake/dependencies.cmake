find_package(Protobuf REQUIRED)
find_package(date REQUIRED)
find_package(gflags REQUIRED)
find_package(glog REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(utf8proc REQUIRED libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(simdjson REQUIRED simdjson)

# The serial BLIS, by its own folder: Debian's alternatives prefer a threaded one, which would
# start a second pool of threads inside our tasks.
find_path(BLIS_INCLUDE_DIR blis.h PATH_SUFFIXES blis-serial blis REQUIRED)
find_library(BLIS_LIBRARY blis PATH_SUFFIXES blis-serial REQUIRED)
add_library(blis::serial SHARED IMPORTED)
set_target_properties(blis::serial PROPERTIES
  IMPORTED_LOCATION ${BLIS_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${BLIS_INCLUDE_DIR})
