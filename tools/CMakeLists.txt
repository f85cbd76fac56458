set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${LLVM_RUNTIME_OUTPUT_INTDIR})

add_executable(gmem-opt gmem-opt/gmem-opt.cpp)
target_link_libraries(gmem-opt PRIVATE GMemTools MLIRRegisterAllDialects
  MLIRRegisterAllExtensions MLIRRegisterAllPasses)

add_executable(gmem-runner gmem-runner/gmem-runner.cpp)
target_link_libraries(gmem-runner PRIVATE GMemTools)

add_executable(gmem-lsp-server gmem-lsp-server/gmem-lsp-server.cpp)
target_link_libraries(gmem-lsp-server PRIVATE GMemPipelines MLIRLspServerLib
  MLIRRegisterAllDialects)

add_library(GMemPlugin MODULE plugin/plugin.cpp)
target_compile_definitions(GMemPlugin PRIVATE GMEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(GMemPlugin PRIVATE GMemPipelines)
set_target_properties(GMemPlugin PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${LLVM_LIBRARY_OUTPUT_INTDIR})

install(TARGETS gmem-opt gmem-runner gmem-lsp-server GMemPlugin
  LIBRARY DESTINATION lib)

# Python could not load a library that needs the sanitizers' runtime.
if(NOT GMEM_SANITIZE)
  add_subdirectory(standalone)
endif()
