#!/usr/bin/env bats
load helpers

@test "an nvcc before 12 is named as the reason that the build stops" {
  printf '#!/bin/sh\necho "Cuda compilation tools, release 11.8, V11.8.89"\n' >nvcc
  chmod +x nvcc
  exits 1 cmake -S "$REPO" -B build -DCMAKE_CUDA_COMPILER="$PWD/nvcc"
  said 11.8
  said -DPQSIGN_CUDA=OFF
}

# Puts an nvcc that knows the generations 8, 9 and 10 on the PATH, and an nvidia-smi that shows GPUs of the given
# compute capabilities. With none it fails, as the real one does.
machine_with() {
  mkdir -p bin
  printf '#!/bin/sh\nprintf "sm_%%s\\n" 75 80 86 100 90\n' >bin/nvcc
  printf '#!/bin/sh\nprintf "%%s\\n" %s\nexit %d\n' "${*:-No devices were found}" $(($# > 0 ? 0 : 6)) >bin/nvidia-smi
  chmod +x bin/*
  PATH=$PWD/bin:$PATH
}

# Configures a project that only chooses its GPUs, with the stand-in for nvcc.
choose_gpus() {
  printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(choice NONE)' 'option(PQSIGN_CUDA "" ON)' \
    "include(\"$REPO/engine/api/packaging/gpus.cmake\")" >CMakeLists.txt
  exits 0 cmake -B build -DCMAKE_CUDA_COMPILER="$PWD/bin/nvcc" "$@"
}

@test "a build for this machine takes the generation of each GPU that can serve, and says so" {
  for case in '9.0=90' '8.6 8.9=80' '7.5 10.3 8.0=100;80' '12.0=100'; do
    read -ra gpus <<<"${case%=*}"
    machine_with "${gpus[@]}"
    choose_gpus -DPQSIGN_THIS_MACHINE=ON
    printed "this machine's GPU alone (CUDA architectures ${case#*=})"
  done
}

@test "a build for this machine is for the CPU alone if no GPU can serve, and says why" {
  for gpu in 7.5 ''; do
    machine_with ${gpu:+"$gpu"}
    choose_gpus -DPQSIGN_THIS_MACHINE=ON
    printed "for the CPU alone, because nvidia-smi shows no GPU"
  done
}

@test "a plain cmake builds for every GPU, even after a build for this machine" {
  for gpu in 9.0 ''; do
    machine_with ${gpu:+"$gpu"}
    choose_gpus -DPQSIGN_THIS_MACHINE=ON
    choose_gpus
    printed "the CUDA architectures 80-real;90-real;100"
  done
}

@test "a build for this machine is not made into packages" {
  machine_with
  exits 0 cmake -S "$REPO" -B build -DCMAKE_CUDA_COMPILER="$PWD/bin/nvcc" -DPQSIGN_THIS_MACHINE=ON
  exits 1 cpack --config build/CPackConfig.cmake
  said "cmake --build"
  same "$(find . -name '*.deb' -o -name '*.tar.gz')" ""
}
