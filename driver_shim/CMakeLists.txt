hcasim_layer()
target_link_libraries(hcasim_driver_shim PUBLIC hcasim::firmware_if PkgConfig::systemc
                                                PkgConfig::ibverbs ${CMAKE_DL_LIBS})
