pqsign_scheme(mlkem SOURCES key_checks.cpp known_answer.cpp polynomial.cpp portable.cpp
  KERNELS avx2.cpp avx512.cpp cuda.cu)
