find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(GMEM_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(GMEM_FILECHECK FileCheck REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_BINARY_DIR}/libexec/llvm)
get_filename_component(filecheck_dir ${GMEM_FILECHECK} DIRECTORY)

add_custom_target(check-gmem
  COMMAND ${GMEM_LIT} -v ${CMAKE_CURRENT_SOURCE_DIR}
    --param build=${PROJECT_BINARY_DIR} --param llvm=${filecheck_dir}
    --param mlir=${MLIR_INSTALL_PREFIX} --param python=${Python3_EXECUTABLE}
  USES_TERMINAL)
add_dependencies(check-gmem gmem-opt gmem-runner gmem-lsp-server
  gmem_cuda_runtime GMemCAPI GMemPlugin)

find_package(GTest CONFIG)
if(GTest_FOUND)
  add_executable(gmem-unit-tests Unit/Plans.cpp Unit/Released.cpp)
  target_link_libraries(gmem-unit-tests PRIVATE GMemPipelines GTest::gtest_main)
  set_target_properties(gmem-unit-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${LLVM_RUNTIME_OUTPUT_INTDIR})
  add_dependencies(check-gmem gmem-unit-tests)
endif()
if(TARGET gmem-python)
  add_dependencies(check-gmem gmem-python)
endif()
