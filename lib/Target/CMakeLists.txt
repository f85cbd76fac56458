gmem_add_library(GMemTarget
  Chip.cpp
  Emit.cpp
  FatalErrors.cpp
  Toolkit.cpp)
