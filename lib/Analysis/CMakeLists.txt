gmem_add_library(GMemAnalysis
  AlignmentAnalysis.cpp
  KnownValues.cpp
  MemoryOrigin.cpp
  Overlap.cpp
  Positions.cpp
  Registers.cpp
  SharedMemory.cpp
  Uniformity.cpp
  LINK_LIBS GMemTarget GMemWarpDialect)
