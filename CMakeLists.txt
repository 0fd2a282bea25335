cmake_minimum_required(VERSION 3.25)
project(pqsign VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Sign and verify in batches with post-quantum signatures")

option(PQSIGN_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(PQSIGN_THIS_MACHINE "For this run of cmake, build sooner, for this machine and its own GPU alone" OFF)
option(PQSIGN_PKCS11 "Build pqsign-key-pkcs11, which needs p11-kit" ON)
option(PQSIGN_TESTS "Build the tests" OFF)
option(PQSIGN_LIBRARY "Build libpqsign, the C API" ON)
option(PQSIGN_PYTHON "Build the Python module, which needs nanobind" OFF)
option(PQSIGN_ENGINE_ONLY "Build the engine alone, without the commands" OFF)
option(PQSIGN_BENCHMARKS "With the tests, build the benchmarks of techniques and timing" OFF)
option(PQSIGN_BENCHMARKS_UNUSED "Check the CUDA benchmarks, but generate no code for them" OFF)
option(PQSIGN_FUZZERS "With the tests, build the libFuzzer targets (clang only)" OFF)
option(PQSIGN_VALGRIND "With the tests, build the constant-time check" OFF)
option(PQSIGN_WERROR "Treat warnings as errors" OFF)
set(PQSIGN_SCHEMES_FROM "" CACHE PATH "Take the schemes' libraries from this directory, which holds another build")
set(PQSIGN_SCHEMES_HERE "" CACHE STRING "The schemes to build all the same, in spite of PQSIGN_SCHEMES_FROM")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PQSIGN_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(engine/api/packaging/gpus.cmake)
if(PQSIGN_CUDA)
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake 3.25.1, Debian 12's, does not know it
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--threads=0;-Xcompiler=-Wall,-Wextra>")
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# g++ 12 warns wrongly on "literal" + string (its bug 105329).
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
# Falcon: a fused multiply-add rounds differently, and two signers that round differently can give a key away.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")
# Nothing replaces one of our functions at load time, so position-independent code may still inline them.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
if(PQSIGN_VALGRIND)
  add_compile_definitions($<$<COMPILE_LANGUAGE:CXX>:PQSIGN_VALGRIND>)
endif()
# Binding a symbol lazily would save every vector register, and any secret in one, on the stack.
add_link_options(LINKER:-z,now,-z,relro)
include(GNUInstallDirs)

find_package(Threads REQUIRED)
find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  # g++ 12 mistakes the undefined vectors in its own AVX-512 header for uninitialised ones.
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -Wno-uninitialized
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()

# Lets a target and its users include `shown`, a file of the current folder or `.` for all of it, by its path from the
# top of the tree. The top itself is on no include path.
function(pqsign_show_headers name scope shown)
  get_filename_component(source ${shown} ABSOLUTE)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${source} ${root}/${path} SYMBOLIC)
  target_include_directories(${name} ${scope} ${root})
endfunction()

# Defines the target of a layer, from the current folder. A target sees the headers of its own folder and of the layers
# that it links, and no others, so an include against the order does not build.
function(pqsign_layer name)
  add_library(${name} STATIC ${ARGN})
  pqsign_show_headers(${name} PUBLIC .)
endfunction()

# Adds sources that are each compiled apart. A name that ends in avx2.cpp, avx512.cpp or .cu says what for, and is left
# out of a build that lacks that.
function(pqsign_kernels name)
  foreach(source ${ARGN})
    if(source MATCHES "(avx2|avx512)\\.cpp$")
      if(NOT avx2_flags)
        continue()
      endif()
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${${CMAKE_MATCH_1}_flags}")
    elseif(source MATCHES "\\.cu$" AND NOT PQSIGN_CUDA)
      continue()
    endif()
    target_sources(${name} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  if(PQSIGN_VALGRIND)  # the constant-time check names the line of each division
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-gdwarf-4;-g1>")
  endif()
endfunction()

add_subdirectory(engine)
if(NOT PQSIGN_ENGINE_ONLY)
  find_package(OpenSSL 3.0 REQUIRED COMPONENTS SSL)  # for a time-stamping authority behind https
  find_package(fmt REQUIRED)
  find_package(simdjson REQUIRED)
  find_package(ZLIB REQUIRED)
  find_path(SPDLOG_HEADERS spdlog/spdlog.h REQUIRED)  # its CMake package would link the shared fmt
  add_subdirectory(formats)
  add_subdirectory(engine/io)
  add_subdirectory(engine/keys)
  add_subdirectory(engine/trust)
  add_subdirectory(engine/session)
  add_subdirectory(engine/jobs)
  add_subdirectory(engine/api)
  add_subdirectory(cli)
  add_subdirectory(man)
  include(engine/api/packaging/install.cmake)
endif()
if(PQSIGN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
