cmake_minimum_required(VERSION 3.20)
project(TinyCompiler LANGUAGES C CXX)

find_package(GMem REQUIRED CONFIG)

add_executable(tiny-compiler TinyCompiler.cpp)
target_link_libraries(tiny-compiler PRIVATE GMem::Pipelines)

add_executable(from-c FromC.c)
target_link_libraries(from-c PRIVATE GMem::CAPI)
