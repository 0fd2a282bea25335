find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS arrow_export.cpp arrow_import.cpp buffer.cpp calls.cpp items.cpp
  module.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # not ours to lint
target_link_libraries(_core PRIVATE api core)
# The module's own copies of libcrypto and the C++ library must not meet those of another module.
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Makes a package of the module and the Python sources. `directory` can then be put on PYTHONPATH.
function(pqsign_python_package module directory)
  set(from ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pqsign)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${directory}/pqsign)
  file(MAKE_DIRECTORY ${directory}/pqsign)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${from} ${from}/*.py*)
  foreach(source ${sources})
    file(CREATE_LINK ${from}/${source} ${directory}/pqsign/${source} SYMBOLIC)
  endforeach()
endfunction()
pqsign_python_package(_core ${PROJECT_BINARY_DIR}/python)

if(SKBUILD)
  install(TARGETS _core DESTINATION pqsign COMPONENT wheel)
endif()
