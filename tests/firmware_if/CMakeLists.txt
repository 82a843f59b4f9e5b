hcasim_test_folder(LINK hcasim::firmware_if)
