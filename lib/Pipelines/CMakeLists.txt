gmem_add_library(GMemPipelines
  Pipelines.cpp
  Registration.cpp
  LINK_LIBS GMemConversion)
