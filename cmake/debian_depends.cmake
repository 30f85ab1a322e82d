# CPack runs this to find what the .deb depends on. Its own search would read the modules too, and
# so make CUDA and MPI required.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(build ${CPACK_HEDGEROW_BUILD})
file(GLOB programs ${build}/hedgerow ${build}/libhedgerow.so ${build}/hedgerow-parquet)
# The tool works only beside a control file, and has no information on the libraries that we bring.
file(WRITE ${build}/shlibdeps/debian/control "")
execute_process(
  COMMAND ${CPACK_HEDGEROW_SHLIBDEPS} -O --ignore-missing-info -l${build} -l${build}/arrow ${programs}
  WORKING_DIRECTORY ${build}/shlibdeps RESULT_VARIABLE failed ERROR_VARIABLE complaints
  OUTPUT_VARIABLE depends OUTPUT_STRIP_TRAILING_WHITESPACE)
if(failed)
  message(FATAL_ERROR "dpkg-shlibdeps failed:\n${complaints}")
endif()
string(REPLACE "shlibs:Depends=" "" depends "${depends}")
# Debian offers any build of BLIS for another, but we need the serial one.
string(REGEX REPLACE "libblis[^,]*" "libblis4-serial" CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}")
