pkg_check_modules(pcap REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(verilator REQUIRED verilator)

hcasim_test_folder(LINK hcasim::cosimulation PkgConfig::pcap)
target_compile_definitions(rtl_test PRIVATE HCASIM_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                            HCASIM_CACHE_DIR="${CMAKE_BINARY_DIR}/cache"
                                            HCASIM_CMAKE="${CMAKE_COMMAND}"
                                            HCASIM_DEVX_PROGRAM="$<TARGET_FILE:devx_program>")
add_dependencies(rtl_test cqe_writer doorbell send_queue icrc_checker roce_responder devx_program)

# hcasim-verilate compiles this file. The target is there so that it is linted.
add_library(rtl_runtime OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/rtl_bridge/kit/runtime.cpp)
target_include_directories(rtl_runtime SYSTEM PRIVATE ${verilator_INCLUDE_DIRS})
target_compile_options(rtl_runtime PRIVATE -include ${PROJECT_SOURCE_DIR}/rtl_bridge/kit/console.hpp)

# With small tables, which are quick.
foreach(block "cqe_writer -GLogCqs=2" doorbell icrc_checker "send_queue -GLogQueues=2"
              "roce_responder -GConnections=2 -GRegions=2")
  separate_arguments(block)
  list(GET block 0 name)
  add_test(NAME rtl.synthesis.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/synthesise.sh ${PROJECT_BINARY_DIR}/tools ${block})
  set_tests_properties(rtl.synthesis.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

add_library(dump_regions MODULE peer/dump_regions.cpp)
target_link_libraries(dump_regions PRIVATE PkgConfig::ibverbs ${CMAKE_DL_LIBS})
# It is loaded into programs that have no sanitizer.
target_compile_options(dump_regions PRIVATE -fno-sanitize=all)
target_link_options(dump_regions PRIVATE -fno-sanitize=all)
target_compile_definitions(rtl_test PRIVATE HCASIM_DUMP_REGIONS="$<TARGET_FILE:dump_regions>")
add_dependencies(rtl_test dump_regions)
