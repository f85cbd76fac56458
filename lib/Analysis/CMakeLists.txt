gmem_add_library(GMemAnalysis
  AlignmentAnalysis.cpp
  KnownValues.cpp
  MemoryOrigin.cpp
  LINK_LIBS GMemDialect)
