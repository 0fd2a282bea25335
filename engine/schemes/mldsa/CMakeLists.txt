pqsign_scheme(mldsa SOURCES polynomial.cpp portable.cpp row.cpp simd/seeds.cpp KERNELS avx2.cpp avx512.cpp cuda.cu)
