include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY GMEM_LIBS)
foreach(library GMemUpstream ${libraries})
  string(REGEX REPLACE "^GMem" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS GMemUpstream ${libraries} gmem_cuda_runtime EXPORT GMemTargets
  INCLUDES DESTINATION include)
install(EXPORT GMemTargets NAMESPACE GMem:: DESTINATION lib/cmake/GMem)
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)

configure_file(lib/GMemConfig.cmake.in GMemConfig.cmake @ONLY)
write_basic_package_version_file(GMemConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/GMemConfig.cmake
  ${PROJECT_BINARY_DIR}/GMemConfigVersion.cmake DESTINATION lib/cmake/GMem)
