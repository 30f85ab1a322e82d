# The installed tree, in the components `runtime` and `development`. Its parts find each other by
# relative paths, so its layout is fixed and the whole can be moved.
include(CMakePackageConfigHelpers)

# One search path serves the build and the installed tree. To leave room for another, CMake would
# add empty entries, and these make the loader look in the current folder.
function(hedgerow_search_path target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ARGN}" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

hedgerow_search_path(hedgerow $ORIGIN $ORIGIN/../lib)
install(TARGETS hedgerow RUNTIME DESTINATION bin COMPONENT runtime)

install(TARGETS hedgerow_library EXPORT Hedgerow LIBRARY DESTINATION lib COMPONENT runtime
        INCLUDES DESTINATION include/hedgerow)
hedgerow_search_path(hedgerow_library $ORIGIN)
# The serial BLIS and CUDA lie outside the loader's own folders, so those paths are kept.
set_target_properties(hedgerow_library PROPERTIES EXPORT_NAME hedgerow INSTALL_RPATH_USE_LINK_PATH ON)
foreach(module hedgerow_cuda hedgerow_mpi)
  if(TARGET ${module})
    hedgerow_search_path(${module} $ORIGIN)
    set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} LIBRARY DESTINATION lib COMPONENT runtime)
  endif()
endforeach()

set(doc_folder share/doc/hedgerow)
# In a folder of our own, these cannot clash with another Arrow.
if(TARGET hedgerow-parquet)
  hedgerow_search_path(hedgerow-parquet $ORIGIN/arrow $ORIGIN)
  install(TARGETS hedgerow-parquet RUNTIME DESTINATION lib/hedgerow COMPONENT runtime)
  install(FILES ${arrow_libraries} DESTINATION lib/hedgerow COMPONENT runtime)
  install(FILES ${HEDGEROW_ARROW}/LICENSE.txt ${HEDGEROW_ARROW}/NOTICE.txt
          DESTINATION ${doc_folder}/arrow COMPONENT runtime OPTIONAL)
endif()

install(DIRECTORY models/ DESTINATION share/hedgerow/models COMPONENT runtime
        FILES_MATCHING PATTERN *.pbtxt)
install(DIRECTORY proto DESTINATION share/hedgerow COMPONENT runtime)
install(FILES tools/cli/completion.bash DESTINATION share/bash-completion/completions
        RENAME hedgerow COMPONENT runtime)
install(FILES CONTRIBUTING.md LICENSE README.md DESTINATION ${doc_folder} COMPONENT runtime)
install(DIRECTORY docs DESTINATION ${doc_folder} COMPONENT runtime)

install(SCRIPT cmake/install_headers.cmake
        CODE "hedgerow_install_headers([[${PROJECT_SOURCE_DIR}]] [[${generated}]])"
        COMPONENT development)
install(DIRECTORY examples DESTINATION ${doc_folder} COMPONENT development PATTERN build EXCLUDE)
install(EXPORT Hedgerow NAMESPACE Hedgerow:: FILE HedgerowTargets.cmake
        DESTINATION lib/cmake/Hedgerow COMPONENT development)
# Releases are compatible as source, so a later one serves whoever asks for an earlier one.
write_basic_package_version_file(HedgerowConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/HedgerowConfig.cmake ${PROJECT_BINARY_DIR}/HedgerowConfigVersion.cmake
        DESTINATION lib/cmake/Hedgerow COMPONENT development)
