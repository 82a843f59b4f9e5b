# Runs scenarios through frame_fifo.sv, with cocotb 2.0 and Icarus Verilog.
HCASIM ?= $(realpath $(dir $(realpath $(shell command -v hcasim)))..)
export PYTHONPATH := $(HCASIM)/share/hcasim_rtl/bench:$(PYTHONPATH)
export RUN ?= lossy_write.yaml

SIM ?= icarus
VERILOG_SOURCES = $(CURDIR)/frame_fifo.sv
COCOTB_TOPLEVEL = frame_fifo
COCOTB_TEST_MODULES = frame_fifo_bench

ifeq ($(wildcard $(HCASIM)/lib/libhcasim_bench.so),)
$(error put hcasim on PATH, or give its prefix as HCASIM=FOLDER)
endif

include $(shell cocotb-config --makefiles)/Makefile.sim
