find_package(verilator REQUIRED)

# The shipped CQE writer as a SystemC module, with the optimisations that hcasim-verilate asks for.
set(blocks ${PROJECT_SOURCE_DIR}/rtl_bridge/blocks)
add_library(rtl_baseline STATIC)
verilate(rtl_baseline SYSTEMC PREFIX Vcqe_writer INCLUDE_DIRS ${blocks} VERILATOR_ARGS -O3 --assert
         SOURCES ${blocks}/hcasim_pkg.sv ${blocks}/cqe_writer.sv OPT_SLOW -O0 OPT_GLOBAL -O1)
target_link_libraries(rtl_baseline PUBLIC PkgConfig::systemc)
target_compile_options(rtl_baseline PRIVATE -w)
set_target_properties(rtl_baseline PROPERTIES SYSTEM ON EXPORT_COMPILE_COMMANDS OFF)

add_executable(rtl-bench rtl_bench.cpp)
target_link_libraries(rtl-bench PRIVATE hcasim::rtl_bridge rtl_baseline)
target_compile_definitions(rtl-bench PRIVATE HCASIM_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                             HCASIM_CACHE_DIR="${CMAKE_BINARY_DIR}/cache"
                                             HCASIM_BLOCKS="${blocks}")
add_dependencies(rtl-bench cqe_writer)
