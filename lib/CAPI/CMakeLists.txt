gmem_add_library(GMemCAPI
  Compiler.cpp
  Devices.cpp
  Dialects.cpp
  Runtime.cpp
  LINK_LIBS GMemCUDA GMemEmulator GMemPipelines)
set_source_files_properties(Compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS GMEM_VERSION="${PROJECT_VERSION}")
