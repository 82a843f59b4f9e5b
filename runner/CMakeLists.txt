find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(direct_verbs REQUIRED IMPORTED_TARGET libmlx4 libmlx5)
# Only sources include these headers, so users of the installed libraries do not need them.
set(eigen $<BUILD_INTERFACE:Eigen3::Eigen>)
set(json $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# What the products share.
hcasim_layer(NAME config PARTS config input_error.hpp)
target_link_libraries(hcasim_config PUBLIC hcasim::model PkgConfig::ibverbs PRIVATE yaml-cpp)

hcasim_layer(NAME output PARTS output)
target_link_libraries(hcasim_output PRIVATE hcasim::config ${json})
# It uses a few of the shim's headers. Linking the shim would replace `open` and others with its own.
target_include_directories(hcasim_output PRIVATE
                           $<TARGET_PROPERTY:hcasim_driver_shim,INTERFACE_INCLUDE_DIRECTORIES>)

hcasim_layer(NAME testbed PARTS testbed faults results TOGETHER "^(faults|results)/")
target_link_libraries(hcasim_testbed PUBLIC hcasim::config hcasim::driver_shim)

hcasim_layer(NAME cosimulation PARTS rtl)
target_link_libraries(hcasim_cosimulation PUBLIC hcasim::testbed hcasim::rtl_bridge
                                          PRIVATE hcasim::output)

# The products.
hcasim_layer(NAME scenarios PARTS scenario objects engine steps batch)
target_link_libraries(hcasim_scenarios PUBLIC hcasim::testbed
                                       PRIVATE hcasim::output PkgConfig::direct_verbs ${json})

hcasim_layer(NAME recordings PARTS trace TOGETHER "^trace/(base/|report/|[^/]*$)")
target_link_libraries(hcasim_recordings PUBLIC hcasim::testbed hcasim::output)
include(trace/report/page/assets.cmake)
hcasim_embed_report(hcasim_recordings)

hcasim_layer(NAME decode PARTS decode)
target_link_libraries(hcasim_decode PUBLIC hcasim::firmware_if PRIVATE hcasim::config hcasim::output)

hcasim_layer(NAME perf PARTS perf TOGETHER "^perf/")
target_link_libraries(hcasim_perf PUBLIC hcasim::scenarios PRIVATE hcasim::output ${eigen})
# The systems are small. So the fit compiles faster, and sums in the same order on each processor.
target_compile_definitions(hcasim_perf PRIVATE EIGEN_DONT_VECTORIZE)

hcasim_layer(NAME exec PARTS exec)
target_link_libraries(hcasim_exec PUBLIC hcasim::cosimulation hcasim::recordings)

hcasim_layer(NAME vm PARTS vm)
target_link_libraries(hcasim_vm PUBLIC hcasim::exec)
include(vm/guest/scripts.cmake)
hcasim_embed_guest_scripts(hcasim_vm)

add_library(hcasim_runner INTERFACE)
hcasim_publish(runner)
target_link_libraries(hcasim_runner INTERFACE hcasim::scenarios hcasim::recordings hcasim::decode
                                              hcasim::perf hcasim::exec hcasim::vm)

# The command joins them.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hcasim ${cli_sources})
hcasim_unite(hcasim)
hcasim_expose(hcasim PRIVATE cli)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
target_link_libraries(hcasim PRIVATE hcasim::runner hcasim::policies CLI11::CLI11 PkgConfig::libdw
                                     ${CMAKE_DL_LIBS})
add_dependencies(hcasim hcasim_preload)
target_compile_definitions(hcasim PRIVATE HCASIM_VERSION="${PROJECT_VERSION}")
# Only options are parsed here, and CLI11 takes long to optimise. At -O0, though, this unit would
# give the whole program its slow copies of std::string's members: the linker keeps the first.
target_compile_options(hcasim PRIVATE -O1)

add_subdirectory(library)
# So that whatever has built the command can be installed.
add_dependencies(hcasim hcasim_library hcasim_bench)

install(TARGETS hcasim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/ DESTINATION share/hcasim)
include(${PROJECT_SOURCE_DIR}/cmake/printed_files.cmake)
