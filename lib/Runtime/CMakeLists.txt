add_library(GMemCUDA STATIC CUDA/Driver.cpp CUDA/Wrappers.cpp)
target_link_libraries(GMemCUDA PUBLIC ${CMAKE_DL_LIBS})
set_target_properties(GMemCUDA PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${LLVM_LIBRARY_OUTPUT_INTDIR})
set_property(GLOBAL APPEND PROPERTY GMEM_LIBS GMemCUDA)

add_library(gmem_cuda_runtime SHARED CUDA/Driver.cpp CUDA/Wrappers.cpp)
target_link_libraries(gmem_cuda_runtime PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gmem_cuda_runtime PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${LLVM_LIBRARY_OUTPUT_INTDIR})

gmem_add_library(GMemHost
  Host/Fiber.cpp
  Host/Jit.cpp
  Host/Support.cpp
  LINK_LIBS Boost::context MLIRExecutionEngine)

gmem_add_library(GMemEmulatorInterface
  Emulator/Math.cpp)

gmem_add_library(GMemEmulator
  Emulator/Checks.cpp
  Emulator/Collectives.cpp
  Emulator/Grid.cpp
  Emulator/Memory.cpp
  Emulator/Printf.cpp
  Emulator/Program.cpp
  Emulator/ReadOnly.cpp
  Emulator/Report.cpp
  Emulator/Streams.cpp
  Emulator/Threads.cpp
  Emulator/Wrappers.cpp
  LINK_LIBS GMemEmulatorInterface GMemHost)
# Boost.Context's header does not compile without exceptions.
set_source_files_properties(Host/Fiber.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
