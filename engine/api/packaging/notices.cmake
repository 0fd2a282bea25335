# Writes the licences of the other projects whose code is in our binaries to the file `notices`.
set(PQSIGN_LICENCES "" CACHE PATH "A directory with a licence file for each such project; by default, Debian's")

set(notices ${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES)
file(WRITE ${notices} "pqsign is built with these projects, each under its own licence.\n")

function(add_notice name licence)
  set(text "Its licence comes with the package that this was built against.\n")
  if(EXISTS ${licence})
    file(READ ${licence} text)
  endif()
  file(APPEND ${notices} "\n======== ${name}\n\n${text}")
endfunction()

if(PQSIGN_LICENCES)
  file(GLOB names RELATIVE ${PQSIGN_LICENCES} ${PQSIGN_LICENCES}/*)
  foreach(name ${names})
    add_notice(${name} ${PQSIGN_LICENCES}/${name})
  endforeach()
else()
  foreach(package libfmt-dev libspdlog-dev libsimdjson-dev zlib1g-dev)
    add_notice(${package} /usr/share/doc/${package}/copyright)
  endforeach()
endif()

if(PQSIGN_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE licence OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND ${Python_EXECUTABLE} -c
      "import importlib.metadata as m; print(next(f.locate() for f in m.files('nanobind') if f.name == 'LICENSE'))")
  add_notice(nanobind ${licence})
endif()

if(PQSIGN_CUDA)
  file(APPEND ${notices} "\n======== CUDA runtime\n\nCopyright NVIDIA Corporation. It is linked statically, and is "
    "redistributed under the CUDA Toolkit's\nlicence agreement: https://docs.nvidia.com/cuda/eula/\n")
endif()
