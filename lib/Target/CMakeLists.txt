gmem_add_library(GMemTarget
  Chip.cpp
  CodeGen.cpp
  EarlyStart.cpp
  Emit.cpp
  FatalErrors.cpp
  Limits.cpp
  Nesting.cpp
  Ptxas.cpp
  Residency.cpp
  Toolkit.cpp
  Tuning.cpp
  UniformWarps.cpp
  Workarounds/Globals.cpp
  Workarounds/Instructions.cpp
  Workarounds/NarrowStores.cpp
  Workarounds/PackBytes.cpp
  Workarounds/ShortAtomics.cpp
  Workarounds/WidenShorts.cpp
  LINK_LIBS GMemSupport)

gmem_add_library(GMemHost
  Host/Jit.cpp
  Host/Support.cpp
  LINK_LIBS GMemFiber MLIRExecutionEngine)

gmem_add_library(GMemEmulatorInterface
  Host/Math.cpp)
