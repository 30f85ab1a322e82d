# The installed tree, in the components `runtime` and `development`. Its parts find each other by
# relative paths, so its layout is fixed and the whole can be moved.

# hedgerow_install_module(TARGET): a shared library that lies beside the main one.
function(hedgerow_install_module target)
  # The serial BLIS and CUDA lie outside the loader's own folders.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN} LIBRARY DESTINATION lib COMPONENT runtime)
endfunction()

set_target_properties(hedgerow PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS hedgerow RUNTIME DESTINATION bin COMPONENT runtime)
hedgerow_install_module(hedgerow_library)
foreach(module hedgerow_cuda hedgerow_mpi)
  if(TARGET ${module})
    hedgerow_install_module(${module})
  endif()
endforeach()

# In a folder of our own, these cannot clash with another Arrow.
if(TARGET hedgerow-parquet)
  set_target_properties(hedgerow-parquet PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS hedgerow-parquet RUNTIME DESTINATION lib/hedgerow COMPONENT runtime)
  install(FILES ${arrow_libraries} DESTINATION lib/hedgerow COMPONENT runtime)
endif()

install(DIRECTORY models/ DESTINATION share/hedgerow/models COMPONENT runtime
        FILES_MATCHING PATTERN *.pbtxt)
install(DIRECTORY proto DESTINATION share/hedgerow COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/hedgerow COMPONENT runtime)

install(DIRECTORY executor framework kernels operators ${generated}/proto
        DESTINATION include/hedgerow COMPONENT development FILES_MATCHING PATTERN *.h)
install(FILES hedgerow/hedgerow.h DESTINATION include/hedgerow/hedgerow COMPONENT development)
