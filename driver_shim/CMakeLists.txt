# Each family's driver uses that family's names without their namespace.
hcasim_layer(APART "^drivers/mlx4")
target_link_libraries(hcasim_driver_shim PUBLIC hcasim::firmware_if PkgConfig::systemc
                                                PkgConfig::ibverbs ${CMAKE_DL_LIBS})
