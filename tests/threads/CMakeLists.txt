# What threads share, compiled again under ThreadSanitizer, which goes with no other sanitizer.
if(HCASIM_SANITIZE)
  return()
endif()

function(under_tsan target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fsanitize=thread -O0 -g1 $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_options(${target} PRIVATE -fsanitize=thread)
endfunction()

# The simulator's own threads.
set(shared driver_shim/descriptors/keeper.cpp driver_shim/descriptors/poller.cpp
           driver_shim/descriptors/socket.cpp driver_shim/descriptors/spillable_fd.cpp
           runner/vm/channel.cpp runner/vm/streams.cpp)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(threads_test threads_test.cpp ${shared})
set_target_properties(threads_test PROPERTIES UNITY_BUILD ${HCASIM_UNITY})
target_link_libraries(threads_test PRIVATE GTest::gtest_main fmt::fmt)
under_tsan(threads_test)
# GCC 12's runtime cannot cope with the address randomisation of newer kernels.
add_test(NAME threads.simulator COMMAND setarch -R $<TARGET_FILE:threads_test>)

# A program's threads, in the preloaded library's posts, polls and events. Its other parts stand in
# for calls that the sanitizer itself makes, and stay as they are.
set(checked open_device connection cq_polls event_reads provider_hooks receives remote_link
            send_notes spin)
list(JOIN checked | checked)
set(checked "/(client|preload)/(${checked})[.]cpp")
get_target_property(sources hcasim_preload SOURCES)
list(FILTER sources INCLUDE REGEX ${checked})
add_library(tsan_preload MODULE ${sources} "$<FILTER:$<TARGET_OBJECTS:hcasim_preload>,EXCLUDE,${checked}>")
set_target_properties(tsan_preload PROPERTIES OUTPUT_NAME hcasim_preload LIBRARY_OUTPUT_DIRECTORY lib)
target_include_directories(tsan_preload PRIVATE ${valgrind_headers})
target_compile_options(tsan_preload PRIVATE -fno-exceptions -fno-rtti)
target_link_options(tsan_preload PRIVATE -static-libstdc++ LINKER:--exclude-libs=ALL,--gc-sections,-z,now
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/driver_shim/preload/exports.map)
under_tsan(tsan_preload)

set(programs ../exec/programs)
add_executable(tsan_program ${programs}/endpoint.cpp ${programs}/traffic_test.cpp
                            ${programs}/events_test.cpp
                            ${PROJECT_SOURCE_DIR}/driver_shim/descriptors/socket.cpp)
target_link_libraries(tsan_program PRIVATE GTest::gtest_main PkgConfig::ibverbs rdmacm mlx5)
under_tsan(tsan_program)
add_test(NAME threads.program COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exec_with.sh ${PROJECT_BINARY_DIR}
                                      $<TARGET_FILE:tsan_preload> $<TARGET_FILE:tsan_program>
                                      --gtest_filter=Events.*:Doorbells.None*)
set_tests_properties(threads.simulator threads.program PROPERTIES TIMEOUT 300)
