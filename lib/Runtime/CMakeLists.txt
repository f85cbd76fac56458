add_library(GMemCUDA STATIC CUDA/Driver.cpp CUDA/Wrappers.cpp)
target_link_libraries(GMemCUDA PUBLIC ${CMAKE_DL_LIBS})
set_target_properties(GMemCUDA PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${LLVM_LIBRARY_OUTPUT_INTDIR})
set_property(GLOBAL APPEND PROPERTY GMEM_LIBS GMemCUDA)

add_library(gmem_cuda_runtime SHARED CUDA/Driver.cpp CUDA/Wrappers.cpp)
target_link_libraries(gmem_cuda_runtime PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gmem_cuda_runtime PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${LLVM_LIBRARY_OUTPUT_INTDIR})
