gmem_add_library(GMemTools
  CommandLine.cpp
  Opt.cpp
  Runner.cpp
  LINK_LIBS GMemCUDA GMemEmulator GMemPipelines)
