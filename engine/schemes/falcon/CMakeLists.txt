pqsign_scheme(falcon SOURCES checks.cpp hedging.cpp points.cpp rounding.cpp row.cpp
  KERNELS portable.cpp avx2.cpp avx512.cpp cuda.cu)
set_source_files_properties(portable.cpp avx2.cpp avx512.cpp
  PROPERTIES COMPILE_DEFINITIONS $<$<CONFIG:Sanitized>:PQSIGN_ROLLED>)
