gmem_add_library(GMemSupport
  Addresses.cpp
  Assert.cpp
  Division.cpp
  Int.cpp
  Types.cpp
  Words.cpp)

gmem_add_library(GMemFiber
  Fiber.cpp
  LINK_LIBS Boost::context)
# Boost.Context's header does not compile without exceptions.
set_source_files_properties(Fiber.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
