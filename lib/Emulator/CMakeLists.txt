gmem_add_library(GMemEmulator
  Checks.cpp
  Clock.cpp
  Clusters.cpp
  Collectives.cpp
  Copies.cpp
  Grid.cpp
  Memory.cpp
  Printf.cpp
  Program.cpp
  Races.cpp
  ReadOnly.cpp
  Report.cpp
  Shadow.cpp
  Streams.cpp
  Threads.cpp
  Wrappers.cpp
  LINK_LIBS GMemEmulatorInterface GMemHost)
