pqsign_scheme(slhdsa SOURCES cores.cpp forest.cpp message.cpp plan.cpp portable.cpp reference.cpp row.cpp steps.cpp
  KERNELS avx2.cpp avx512.cpp cuda.cu)
set_source_files_properties(avx2.cpp avx512.cpp PROPERTIES COMPILE_DEFINITIONS $<$<CONFIG:Sanitized>:PQSIGN_ROLLED>)
set_source_files_properties(cuda.cu PROPERTIES COMPILE_OPTIONS -Xcompiler=-Wno-missing-field-initializers)
