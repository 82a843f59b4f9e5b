# find_package(hcasim_rtl) gives:
#
#   hcasim_add_rtl_block(NAME SOURCES file... [TOP module] [PARAMETERS Name=value...]
#                        [VERILATOR_OPTIONS option...] [OUTPUT_DIRECTORY folder])
#
# The target NAME makes NAME.so, for `hcasim run --rtl SLOT=NAME.so`. Its path is the target's
# property HCASIM_RTL_BLOCK.
function(hcasim_add_rtl_block name)
  cmake_parse_arguments(PARSE_ARGV 1 block "" "TOP;OUTPUT_DIRECTORY"
                        "SOURCES;PARAMETERS;VERILATOR_OPTIONS")
  if(NOT block_SOURCES OR block_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: hcasim_add_rtl_block(NAME SOURCES file... [TOP module] ...)")
  endif()
  if(NOT block_OUTPUT_DIRECTORY)
    set(block_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  file(MAKE_DIRECTORY ${block_OUTPUT_DIRECTORY})
  list(TRANSFORM block_PARAMETERS PREPEND -G)
  if(block_TOP)
    list(PREPEND block_TOP --top-module)
  endif()

  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  file(GLOB kit ${root}/kit/*)
  set(output ${block_OUTPUT_DIRECTORY}/${name}.so)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env HCASIM_CACHE_DIR=${CMAKE_BINARY_DIR}/cache
            "OBJCACHE=${CMAKE_CXX_COMPILER_LAUNCHER}"
            ${root}/kit/hcasim-verilate --output ${output} --depfile ${depfile}
            ${block_TOP} ${block_PARAMETERS} ${block_VERILATOR_OPTIONS} ${block_SOURCES}
    DEPENDS ${kit}
    DEPFILE ${depfile}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Verilating ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${output})
  set_target_properties(${name} PROPERTIES HCASIM_RTL_BLOCK ${output})
endfunction()
