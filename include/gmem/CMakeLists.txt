add_custom_target(GMemIncGen)

# gmem_tablegen(<file>.td <output> <flags> [<output> <flags>]...)
function(gmem_tablegen td)
  set(LLVM_TARGET_DEFINITIONS ${td})
  get_filename_component(dir ${td} DIRECTORY)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${dir})
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    mlir_tablegen(${dir}/${output} ${flags})
  endwhile()
  string(MAKE_C_IDENTIFIER "GMem_${td}" target)
  add_public_tablegen_target(${target})
  add_dependencies(GMemIncGen ${target})
endfunction()

foreach(name GMem Warp)
  string(TOLOWER ${name} dialect)
  gmem_tablegen(Dialect/${name}/IR/${name}Base.td
    ${name}Dialect.h.inc "-gen-dialect-decls -dialect=${dialect}"
    ${name}Dialect.cpp.inc "-gen-dialect-defs -dialect=${dialect}"
    ${name}Enums.h.inc -gen-enum-decls
    ${name}Enums.cpp.inc -gen-enum-defs
    ${name}Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=${dialect}"
    ${name}Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=${dialect}")
  gmem_tablegen(Dialect/${name}/IR/${name}Ops.td
    ${name}Ops.h.inc -gen-op-decls
    ${name}Ops.cpp.inc -gen-op-defs)
  gmem_tablegen(Dialect/${name}/IR/${name}Interfaces.td
    ${name}Interfaces.h.inc -gen-op-interface-decls
    ${name}Interfaces.cpp.inc -gen-op-interface-defs)
  gmem_tablegen(Dialect/${name}/Transforms/Passes.td
    Passes.h.inc "-gen-pass-decls -name ${name}")
endforeach()
gmem_tablegen(Dialect/Warp/IR/WarpTypes.td
  WarpTypes.h.inc "-gen-typedef-decls -typedefs-dialect=warp"
  WarpTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=warp")
gmem_tablegen(Transforms/Passes.td Passes.h.inc "-gen-pass-decls -name GMemKernel")
gmem_tablegen(Conversion/Passes.td Passes.h.inc "-gen-pass-decls -name GMemConversion")

# Headers that have moved keep their old names, so that programs which include
# them go on working.
function(gmem_moved_header old new)
  set(directive "#include")
  if(old MATCHES "td$")
    set(directive "include")
  endif()
  file(CONFIGURE OUTPUT ${old} CONTENT "${directive} \"gmem/${new}\"\n")
endfunction()
gmem_moved_header(Analysis/Congruence.h Support/Congruence.h)
gmem_moved_header(Dialect/GMem/Transforms/Greedy.h Support/Greedy.h)
gmem_moved_header(Dialect/GMem/Transforms/Int.h Support/Int.h)
gmem_moved_header(Dialect/GMem/Transforms/Words.h Support/Words.h)
gmem_moved_header(Runtime/Emulator/Emulator.h Emulator/Emulator.h)
gmem_moved_header(Runtime/Emulator/Interface.h Target/Host/EmulatorInterface.h)
gmem_moved_header(Runtime/Emulator/Memory.h Emulator/Memory.h)
gmem_moved_header(Runtime/Fiber.h Support/Fiber.h)
gmem_moved_header(Runtime/Jit.h Target/Host/Jit.h)
gmem_moved_header(Runtime/Launch.h Target/Launch.h)
gmem_moved_header(Pipelines/Passes.td Transforms/Passes.td)
