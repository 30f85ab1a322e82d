# Keeps the settings of a project that has fetched this one from breaking it. These variables end
# with our folder, so that project sees none of them.

# The library looks beside itself for its modules and models.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
# Plug-ins and modules use its symbols, none of which is marked for export.
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_VISIBILITY_INLINES_HIDDEN OFF)
# We make our own units.
set(CMAKE_UNITY_BUILD OFF)
