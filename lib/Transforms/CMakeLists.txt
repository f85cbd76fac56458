gmem_add_library(GMemKernelTransforms
  DefineArithmetic.cpp
  LowerAffine.cpp
  MemRefRegions.cpp
  NarrowFloats.cpp
  PlaceAllocations.cpp
  ScalarizeAccesses.cpp
  SplitAccesses.cpp
  LINK_LIBS GMemTransforms)
