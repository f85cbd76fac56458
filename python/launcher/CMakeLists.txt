# The module keeps to the stable ABI of Python 3.10, and is linked against
# nothing of Python's, PyTorch's or gmem's. So one build serves all versions.
if(SKBUILD OR GMEM_INCLUDE_TESTS)
  set(required REQUIRED)
endif()
find_package(Python3 3.10 ${required} COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  message(STATUS "Without Python's headers, the Python package cannot be built")
  return()
endif()

add_library(gmem-launcher MODULE Call.cpp Module.cpp Torch.cpp)
target_include_directories(gmem-launcher SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_compile_definitions(gmem-launcher PRIVATE Py_LIMITED_API=0x030A0000)
target_compile_options(gmem-launcher PRIVATE -fno-plt)
set_target_properties(gmem-launcher PROPERTIES
  OUTPUT_NAME _launcher PREFIX "" SUFFIX .abi3.so
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${package}/runtime)
add_dependencies(gmem-python gmem-launcher)

if(SKBUILD)
  install(TARGETS gmem-launcher LIBRARY DESTINATION gmem/runtime COMPONENT python)
endif()
