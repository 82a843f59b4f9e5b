cmake_minimum_required(VERSION 3.25)
project(hcasim_examples LANGUAGES CXX)

find_package(hcasim REQUIRED)
find_package(GTest REQUIRED)

# The code under test knows only libibverbs.
add_library(channel STATIC channel.cpp)
target_compile_features(channel PUBLIC cxx_std_20)
target_link_libraries(channel PUBLIC ibverbs)

add_executable(channel_test channel_test.cpp)
target_link_libraries(channel_test PRIVATE channel hcasim::hcasim GTest::gmock GTest::gtest_main)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE channel hcasim::hcasim)

add_executable(virtual_platform virtual_platform.cpp)
target_link_libraries(virtual_platform PRIVATE channel hcasim::hcasim)

# A plugin for the hcasim command takes only headers from the package.
add_library(own_policies MODULE own_policies.cpp)
target_link_libraries(own_policies PRIVATE hcasim::policies)
set_target_properties(own_policies PROPERTIES PREFIX "")
