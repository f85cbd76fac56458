gmem_add_library(GMemEmulator
  Checks.cpp
  Collectives.cpp
  Grid.cpp
  Memory.cpp
  Printf.cpp
  Program.cpp
  ReadOnly.cpp
  Report.cpp
  Streams.cpp
  Threads.cpp
  Wrappers.cpp
  LINK_LIBS GMemEmulatorInterface GMemHost)
