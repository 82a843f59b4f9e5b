# Each file in targets/ becomes a program, <name>_fuzzer. With HCASIM_FUZZ, libFuzzer drives it.
# Otherwise it replays inputs, and is a test.
file(GLOB_RECURSE support CONFIGURE_DEPENDS support/*.cpp)
add_library(fuzz_support STATIC ${support})
hcasim_unite(fuzz_support)
target_link_libraries(fuzz_support PUBLIC hcasim::scenarios hcasim::decode nlohmann_json::nlohmann_json)
# libsystemc needs it, and a target that makes no KernelClock would not bring it in.
target_link_options(fuzz_support INTERFACE LINKER:--undefined=sc_main)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzz_support PUBLIC HCASIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(driver libfuzzer replay)
  add_library(fuzz_${driver} OBJECT ${driver}.cpp)
  target_link_libraries(fuzz_${driver} PUBLIC fuzz_support)
endforeach()
target_link_options(fuzz_libfuzzer INTERFACE -fsanitize=fuzzer)

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name}_fuzzer ${source})
  if(HCASIM_FUZZ)
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_libfuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_replay)
    target_compile_options(${name}_fuzzer PRIVATE -O0)
    add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer)
    set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 300)
  endif()
endforeach()

target_link_libraries(pci_proxy_fuzzer PRIVATE hcasim::vm)
# This one's library starts the command.
target_link_libraries(bench_fuzzer PRIVATE hcasim_bench)
add_dependencies(bench_fuzzer hcasim)
