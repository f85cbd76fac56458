# MLIR and LLVM as one target. The shared libraries are used wherever they
# exist: mixing them with the static ones registers every option twice.
add_library(GMemUpstream INTERFACE)
target_compile_features(GMemUpstream INTERFACE cxx_std_17)
if(TARGET MLIR AND TARGET LLVM)
  target_link_libraries(GMemUpstream INTERFACE MLIR LLVM)
else()
  get_property(mlir_libs GLOBAL PROPERTY MLIR_ALL_LIBS)
  llvm_map_components_to_libnames(llvm_libs NVPTX native Passes Linker IRReader)
  target_link_libraries(GMemUpstream INTERFACE ${mlir_libs} ${llvm_libs})
endif()

# Parsing MLIR's headers is most of a file's compile time, so all libraries
# share one precompiled header, owned by the first of them.
function(gmem_use_precompiled_header name)
  get_property(owner GLOBAL PROPERTY GMEM_PCH_OWNER)
  if(owner)
    target_precompile_headers(${name} REUSE_FROM ${owner})
    return()
  endif()
  set_property(GLOBAL PROPERTY GMEM_PCH_OWNER ${name})
  target_precompile_headers(${name} PRIVATE
    <mlir/Dialect/Arith/IR/Arith.h>
    <mlir/Dialect/Func/IR/FuncOps.h>
    <mlir/Dialect/GPU/IR/GPUDialect.h>
    <mlir/Dialect/LLVMIR/NVVMDialect.h>
    <mlir/Dialect/MemRef/IR/MemRef.h>
    <mlir/Dialect/SCF/IR/SCF.h>
    <mlir/Dialect/Vector/IR/VectorOps.h>
    <mlir/Pass/PassManager.h>
    <mlir/Pass/Pass.h>
    <mlir/Transforms/DialectConversion.h>)
endfunction()

# gmem_add_library(<name> <source>... [LINK_LIBS <library>...])
function(gmem_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS" ${ARGN})
  add_mlir_library(${name} ${ARG_UNPARSED_ARGUMENTS}
    PARTIAL_SOURCES_INTENDED EXCLUDE_FROM_LIBMLIR DISABLE_INSTALL
    DEPENDS GMemIncGen
    LINK_LIBS PUBLIC ${ARG_LINK_LIBS} GMemUpstream)
  set_property(GLOBAL APPEND PROPERTY GMEM_LIBS ${name})
  gmem_use_precompiled_header(${name})
endfunction()
