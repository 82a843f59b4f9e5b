hcasim_layer()
target_link_libraries(hcasim_firmware_if PUBLIC fmt::fmt tsl::robin_map)
