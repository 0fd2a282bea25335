#!/usr/bin/env bats
load helpers

@test "an nvcc before 12 is named as the reason that the build stops" {
  printf '#!/bin/sh\necho "Cuda compilation tools, release 11.8, V11.8.89"\n' >nvcc
  chmod +x nvcc
  exits 1 cmake -S "$REPO" -B build -DCMAKE_CUDA_COMPILER="$PWD/nvcc"
  said 11.8
  said -DPQSIGN_CUDA=OFF
}
