# Decides which GPUs to compile for, and says so. It turns PQSIGN_CUDA off if there are none, and sets `built_for` to the
# answer in words.

# The choice lasts for one run of cmake, so that no later build in the same directory is narrowed by surprise.
set(this_machine_only ${PQSIGN_THIS_MACHINE})
unset(PQSIGN_THIS_MACHINE CACHE)

# The compute capabilities of this machine's GPUs from 8.0, as 86 for 8.6. CMake's `native` will not do: it is an error
# where there is no GPU, and it takes GPUs that are too old for our kernels or too new for nvcc.
function(pqsign_own_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    RESULT_VARIABLE status OUTPUT_VARIABLE listing ERROR_QUIET)
  set(gpus "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${listing}")
    list(TRANSFORM gpus REPLACE "\\." "")
    list(FILTER gpus INCLUDE REGEX "^([89]|[0-9][0-9])[0-9]$")
  endif()
  set(${result} "${gpus}" PARENT_SCOPE)
endfunction()

# The generations from 8.0 that nvcc knows, oldest first. Machine code for X.0 runs on every X.y.
function(pqsign_known_gpus result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE version)
  if(version MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is version ${CMAKE_MATCH_1}, and pqsign needs 12 or later for C++20. "
      "Name a newer one with -DCMAKE_CUDA_COMPILER=PATH, or build for the CPU alone with -DPQSIGN_CUDA=OFF.")
  endif()

  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" gpus "${listing}")
  list(FILTER gpus INCLUDE REGEX "^([89]|[0-9][0-9])0$")
  list(SORT gpus COMPARE NATURAL)
  set(${result} "${gpus}" PARENT_SCOPE)
endfunction()

# For each GPU, the newest known generation that is not after it. Its PTX serves a GPU that nvcc does not know.
function(pqsign_generations_of gpus known result)
  set(generations "")
  foreach(gpu ${gpus})
    foreach(generation ${known})
      if(generation LESS_EQUAL gpu)
        set(nearest ${generation})
      endif()
    endforeach()
    list(APPEND generations ${nearest})
  endforeach()
  list(REMOVE_DUPLICATES generations)
  set(${result} "${generations}" PARENT_SCOPE)
endfunction()

if(PQSIGN_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(this_machine_only)
  pqsign_own_gpus(own_gpus)
endif()

if(NOT PQSIGN_CUDA)
  set(built_for "the CPU alone, because PQSIGN_CUDA is off")
elseif(NOT CMAKE_CUDA_COMPILER)
  set(PQSIGN_CUDA OFF)
  set(built_for "the CPU alone, because nvcc was not found")
elseif(this_machine_only AND NOT own_gpus)
  set(PQSIGN_CUDA OFF)
  set(built_for "the CPU alone, because nvidia-smi shows no GPU of compute capability 8.0 or later")
else()
  pqsign_known_gpus(known_gpus)
  list(JOIN known_gpus "-real;" every_gpu)  # the last keeps its PTX, for later GPUs
  set(CMAKE_CUDA_ARCHITECTURES "${every_gpu}" CACHE STRING "GPUs to compile for")
  if(this_machine_only)
    pqsign_generations_of("${own_gpus}" "${known_gpus}" CMAKE_CUDA_ARCHITECTURES)
    set(built_for "the CPU and this machine's GPU alone (CUDA architectures ${CMAKE_CUDA_ARCHITECTURES})")
  else()
    set(built_for "the CPU and the CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
  endif()
endif()
message(STATUS "Building pqsign for ${built_for}")

if(this_machine_only)
  set(way_to_any_machine "cmake -S ${PROJECT_SOURCE_DIR} -B ${PROJECT_BINARY_DIR} && cmake --build ${PROJECT_BINARY_DIR}")
  message(STATUS "This build is for this machine. For other machines and their GPUs, run: ${way_to_any_machine}")
endif()
