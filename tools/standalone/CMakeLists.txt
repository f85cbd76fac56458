# libgmem.so holds the C API, the tools, and the parts of MLIR and LLVM that they
# use. It needs no MLIR where it runs, and hides its copy from other ones in the
# process. It goes, with its tools, into the Python package.
set(package ${PROJECT_BINARY_DIR}/python/gmem)

file(GLOB upstream ${LLVM_LIBRARY_DIR}/libLLVM*.a ${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a)
find_library(GMEM_ZSTD NAMES libzstd.a zstd REQUIRED)
find_library(GMEM_ZLIB NAMES z REQUIRED)
get_property(ours GLOBAL PROPERTY GMEM_LIBS)
list(REMOVE_ITEM ours GMemCAPI)
list(TRANSFORM ours REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)

add_library(gmem SHARED library.cpp
  ${PROJECT_SOURCE_DIR}/lib/CAPI/Compiler.cpp
  ${PROJECT_SOURCE_DIR}/lib/CAPI/Devices.cpp
  ${PROJECT_SOURCE_DIR}/lib/CAPI/Runtime.cpp)
add_dependencies(gmem ${ours})
target_compile_definitions(gmem PRIVATE GMEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gmem PRIVATE -Wl,--start-group ${archives} ${upstream}
  -Wl,--end-group Boost::context ${GMEM_ZSTD} ${GMEM_ZLIB} ${CMAKE_DL_LIBS} pthread)
target_link_options(gmem PRIVATE -Wl,--gc-sections -Wl,-z,defs -s
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gmem PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

foreach(tool Opt Runner)
  string(TOLOWER gmem-${tool} name)
  add_executable(${name}-standalone main.cpp)
  target_compile_definitions(${name}-standalone PRIVATE GMEM_MAIN=gmem${tool}Main)
  target_link_libraries(${name}-standalone PRIVATE gmem)
  set_target_properties(${name}-standalone PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${package}/bin
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
endforeach()
add_custom_target(gmem-python DEPENDS gmem-opt-standalone gmem-runner-standalone)
add_subdirectory(${PROJECT_SOURCE_DIR}/python/launcher launcher)

# Links make the build tree's package follow the sources.
set(root ${PROJECT_SOURCE_DIR}/python/gmem)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.py ${root}/*.pyi
  ${root}/py.typed)
file(GLOB_RECURSE links ${package}/*.py)
foreach(link ${links})
  if(NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()
foreach(source ${sources})
  get_filename_component(folder ${package}/${source} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${root}/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS gmem LIBRARY DESTINATION gmem COMPONENT python)
  install(TARGETS gmem-opt-standalone gmem-runner-standalone
    RUNTIME DESTINATION gmem/bin COMPONENT python)
endif()
