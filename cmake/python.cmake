# The Python package. pip builds it through pyproject.toml, and tools/test.sh for its tests.
set(HEDGEROW_PYTHON "" CACHE FILEPATH "A Python with nanobind, to build the package for")
if(SKBUILD)
  set(HEDGEROW_PYTHON ${Python_EXECUTABLE})
endif()
if(NOT EXISTS "${HEDGEROW_PYTHON}")
  return()
endif()

set(Python_EXECUTABLE ${HEDGEROW_PYTHON})
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

function(hedgerow_python_package_folder out package)
  execute_process(
    COMMAND ${HEDGEROW_PYTHON} -c
            "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${out} ${folder} PARENT_SCOPE)
endfunction()

# pip's build environment is new each time, so neither of these may be cached.
hedgerow_python_package_folder(nanobind_folder nanobind)
include(${nanobind_folder}/cmake/nanobind-config.cmake)
if(SKBUILD)
  hedgerow_python_package_folder(HEDGEROW_ARROW pyarrow)
endif()

set(package ${PROJECT_BINARY_DIR}/python/hedgerow)
hedgerow_sources(python_sources tools/python)
hedgerow_units(python_units ${python_sources})
nanobind_add_module(hedgerow_python NB_SUPPRESS_WARNINGS ${python_units})
target_link_libraries(hedgerow_python PRIVATE hedgerow_library)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(hedgerow_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
# In a wheel, the package's folder is the prefix of the `runtime` component too.
if(SKBUILD)
  install(TARGETS hedgerow_python LIBRARY DESTINATION . COMPONENT python)
endif()

# With these links, PYTHONPATH=build/python gives the package as its sources stand.
file(GLOB modules CONFIGURE_DEPENDS tools/python/hedgerow/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
