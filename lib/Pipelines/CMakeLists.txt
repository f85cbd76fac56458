gmem_add_library(GMemPipelines
  Arithmetic.cpp
  LowerControlFlow.cpp
  LowerOps.cpp
  LowerUpstream.cpp
  ModuleToBinary.cpp
  Pipelines.cpp
  Prepare.cpp
  PrepareHost.cpp
  Registration.cpp
  LINK_LIBS GMemConversion)
