cmake_minimum_required(VERSION 3.20)
project(GMem VERSION 0.1.0 LANGUAGES C CXX)

option(GMEM_WERROR "Treat compiler warnings as errors" OFF)
option(GMEM_SANITIZE "Build with ASan and UBSan" OFF)
option(GMEM_INCLUDE_TESTS "Add the check-gmem target" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_LIBDIR lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(MLIR REQUIRED CONFIG PATHS /usr/lib/llvm-22)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "gmem needs MLIR 22, but ${MLIR_DIR} holds "
    "${LLVM_PACKAGE_VERSION}. Set MLIR_DIR, or run tools/dev build.")
endif()
set(Boost_USE_STATIC_LIBS ON CACHE BOOL "Link Boost.Context statically")
find_package(Boost 1.69 REQUIRED CONFIG COMPONENTS context)

set(LLVM_RUNTIME_OUTPUT_INTDIR ${PROJECT_BINARY_DIR}/bin)
set(LLVM_LIBRARY_OUTPUT_INTDIR ${PROJECT_BINARY_DIR}/lib)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(lib/AddGMem.cmake)

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include)
separate_arguments(llvm_definitions NATIVE_COMMAND ${LLVM_DEFINITIONS})
add_compile_options(${llvm_definitions} -Wall -Wextra -Wno-unused-parameter
  -ffunction-sections -fdata-sections $<$<BOOL:${GMEM_WERROR}>:-Werror>)

if(GMEM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function
    -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -gline-tables-only)
  add_link_options(${sanitizers})
endif()

add_subdirectory(include/gmem)
add_subdirectory(lib)
add_subdirectory(tools)
include(lib/InstallGMem.cmake)
if(GMEM_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
