# Verilates doorbell_bench.sv around a doorbell block, and runs scenarios through it.
HCASIM ?= $(realpath $(dir $(realpath $(shell command -v hcasim)))..)
BLOCKS = $(HCASIM)/share/hcasim_rtl/blocks
DESIGN ?= $(BLOCKS)/doorbell.sv
RUN ?= $(HCASIM)/share/hcasim/scenarios/examples

# Verilator looks for a relative name in -I first, where it would find the shipped block.
SOURCES = $(HCASIM)/share/hcasim_rtl/bench/hcasim_bench_pkg.sv $(BLOCKS)/hcasim_pkg.sv \
          $(abspath $(DESIGN) doorbell_bench.sv)
# conda-forge's Verilator links against an older glibc than the one that will be loaded.
LIBRARY = -L$(HCASIM)/lib -Wl,-rpath,$(HCASIM)/lib -Wl,--allow-shlib-undefined -lhcasim_bench

ifeq ($(wildcard $(HCASIM)/lib/libhcasim_bench.so),)
$(error put hcasim on PATH, or give its prefix as HCASIM=FOLDER)
endif

.PHONY: run verilate
run: verilate
	obj_dir/Vdoorbell_bench '+run=$(RUN)' $(PLUSARGS)

# Verilator knows by itself whether anything has changed.
verilate:
	verilator --binary --assert --timescale 1ns/1ps --top-module doorbell_bench -I$(BLOCKS) $(SOURCES) \
	  -LDFLAGS '$(LIBRARY)' $(VERILATOR_FLAGS)
