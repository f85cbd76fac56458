gmem_add_library(GMemTarget
  Chip.cpp
  Emit.cpp
  FatalErrors.cpp
  Limits.cpp
  Toolkit.cpp)
