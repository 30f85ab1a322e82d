# What find_package(Hedgerow) reads. The target Hedgerow::hedgerow needs no other package.
include(${CMAKE_CURRENT_LIST_DIR}/HedgerowTargets.cmake)
