# The MPI module: framework/mpi. Only a launch of several ranks loads it.
option(HEDGEROW_MPI "Build the MPI module, if Open MPI is found" ${PROJECT_IS_TOP_LEVEL})
if(NOT HEDGEROW_MPI OR HEDGEROW_FUZZ OR HEDGEROW_SANITIZE STREQUAL "thread")
  return()
endif()

pkg_check_modules(ompi QUIET IMPORTED_TARGET ompi-c)
if(NOT ompi_FOUND)
  message(STATUS "No MPI module: pkg-config does not find Open MPI (ompi-c)")
  return()
endif()

hedgerow_sources(mpi_sources framework/mpi)
hedgerow_units(mpi_units ${mpi_sources})
add_library(hedgerow_mpi MODULE ${mpi_units})
target_compile_definitions(hedgerow_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(hedgerow_mpi PRIVATE hedgerow_library PkgConfig::ompi)
add_dependencies(hedgerow_product hedgerow_mpi)
