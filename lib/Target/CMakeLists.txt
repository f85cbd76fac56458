gmem_add_library(GMemTarget
  Chip.cpp
  CodeGen.cpp
  Emit.cpp
  FatalErrors.cpp
  Limits.cpp
  Toolkit.cpp
  WidenShorts.cpp)
