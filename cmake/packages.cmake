# `cpack`, in the build folder, packs the installed tree as a .deb and as a tarball.
set(CPACK_GENERATOR TGZ)
find_program(HEDGEROW_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(HEDGEROW_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
# Git gives the sources; CPack's archive of them would take in the build folders.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_PACKAGE_NAME hedgerow)
set(CPACK_PACKAGE_FILE_NAME hedgerow-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "dataflow runtime that trains and scores sparse models")
set(CPACK_PACKAGE_DESCRIPTION
"Hedgerow runs models for click prediction and recommendation straight from raw
logs. This package holds the command, the C++ library with its headers, the
shipped models and the manual.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Hedgerow project <maintainers@hedgerow.invalid>")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
if(TARGET hedgerow_mpi)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", openmpi-bin")
endif()

set(CPACK_HEDGEROW_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_HEDGEROW_SHLIBDEPS ${HEDGEROW_DPKG_SHLIBDEPS})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/debian_depends.cmake)
include(CPack)
