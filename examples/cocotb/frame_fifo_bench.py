"""Puts frame_fifo in an adapter's transmit path, while a scenario runs over the stock provider."""

import os
import random
import shlex
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer
from hcasim_bench import Bench, Status

PERIOD_PS = 4000
LANES = 8


async def drive(dut: Any, bench: Bench) -> None:
    while True:
        item = bench.receive("tx_in")
        dut.s_tvalid.value = item is not None
        if item is None:
            await RisingEdge(dut.clk)
            continue
        for start in range(0, len(item.data), LANES):
            beat = item.data[start : start + LANES]
            dut.s_tdata.value = int.from_bytes(beat, "little")
            dut.s_tkeep.value = (1 << len(beat)) - 1
            dut.s_tlast.value = start + LANES >= len(item.data)
            await RisingEdge(dut.clk)
            while not dut.s_tready.value:
                await RisingEdge(dut.clk)


async def monitor(dut: Any, bench: Bench) -> None:
    frame = b""
    while True:
        dut.m_tready.value = bench.backlog("tx_out") == 0 and random.random() < 0.75
        await RisingEdge(dut.clk)
        if dut.m_tvalid.value and dut.m_tready.value:
            count = int(dut.m_tkeep.value).bit_count()
            frame += int(dut.m_tdata.value).to_bytes(LANES, "little")[:count]
            if dut.m_tlast.value:
                bench.send("tx_out", frame)
                frame = b""


async def reset(dut: Any) -> None:
    dut.rst.value = 1
    dut.s_tvalid.value = 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0


async def play_one_run(dut: Any, bench: Bench, clock: Clock) -> Status:
    await reset(dut)
    tasks = [cocotb.start_soon(agent(dut, bench)) for agent in (drive, monitor)]
    while True:
        await FallingEdge(dut.clk)
        idle = not (dut.s_tvalid.value or dut.m_tvalid.value)
        if (status := bench.step(idle)) != Status.RUNNING:
            break
        # The design has no receive path, so those frames go straight through.
        if item := bench.receive("rx_in"):
            bench.send("rx_out", item.data)
        elif idle and (quiet := bench.quiet_time()) > 10 * PERIOD_PS:
            # The scenario waits milliseconds for a retry, which need no clock.
            clock.stop()
            await Timer(quiet, "ps")
            clock.start()
    for task in tasks:
        task.cancel()
    return status


@cocotb.test()
async def passes_roce_traffic(dut: Any) -> None:
    clock = Clock(dut.clk, PERIOD_PS, "ps")
    clock.start()
    with Bench("port,host=left", *shlex.split(os.environ["RUN"])) as bench:
        status = bench.step(idle=True)
        while status == Status.RESET:
            status = await play_one_run(dut, bench, clock)
