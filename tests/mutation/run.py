#!/usr/bin/env python3
"""Runs the shipped suite on a seeded sample of mutants of the shipped RTL blocks.

Fails if a mutant survives that equivalent.tsv does not explain.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import Mutant, mutants_of

HERE = Path(__file__).resolve().parent
BLOCKS = HERE.parents[1] / "rtl_bridge" / "blocks"
SUITE = HERE.parents[1] / "configs" / "scenarios"
VERILATE = BLOCKS.parent / "kit" / "hcasim-verilate"
SLOTS = {
    "cqe_writer": "cqe_writer",
    "doorbell": "doorbell",
    "send_queue": "send_queue",
    "icrc_checker": "port",
    "roce_responder": "peer",
}
SECONDS_FOR_A_RUN = 900


def sources_of(module: str) -> set[str]:
    """The module's file, and those of the modules and packages that it names."""
    words = set(re.findall(r"\w+", re.sub("//.*", "", (BLOCKS / f"{module}.sv").read_text())))
    used = [path.stem for path in BLOCKS.glob("*.sv") if path.stem in words - {module}]
    return {f"{module}.sv"}.union(*map(sources_of, used))


def survives(hcasim: Path, folder: Path, block: str, stimulus: list[Path]) -> bool:
    """Raises CalledProcessError if the block does not compile."""
    library = folder / f"{block}.so"
    subprocess.run(
        [VERILATE, "--output", library, "--top-module", block, folder / f"{block}.sv"],
        check=True,
        capture_output=True,
    )
    for scenarios in stimulus:
        command = [hcasim, "run", scenarios, "--lockstep", "--rtl", f"{SLOTS[block]}={library}"]
        command += ["--json", "--fail-fast", "--timeout", SECONDS_FOR_A_RUN]
        ended = subprocess.run(list(map(str, command)), check=False, capture_output=True)
        # A run that hangs or crashes has found nothing.
        if any(run["verdict"] in ("failed", "bad_input") for run in json.loads(ended.stdout)):
            return False
    return True


def stimulus_for(block: str) -> list[Path]:
    """The whole suite, with the random steps first, since they kill the most."""
    own = [
        path
        for path in (SUITE / "rtl").glob("*.yaml")
        if f"slot: {SLOTS[block]}" in path.read_text()
    ]
    return [*sorted(own), SUITE]


def judge(hcasim: Path, mutant: Mutant | None, blocks: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(BLOCKS, Path(scratch, "blocks")))
        if mutant:
            mutant.apply(folder)
        try:
            alive = all(survives(hcasim, folder, block, stimulus_for(block)) for block in blocks)
        except subprocess.CalledProcessError:
            return "invalid"
    return "survived" if alive else "killed"


def known_equivalents() -> set[tuple[str, ...]]:
    rows = (HERE / "equivalent.tsv").read_text().splitlines()[1:]
    return {tuple(row.split("\t")[:3]) for row in rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hcasim", type=Path)
    parser.add_argument("--block", action="append", choices=SLOTS, help="default: all")
    parser.add_argument("--count", type=int, default=200, help="mutants that compile")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    blocks = options.block or list(SLOTS)

    for block in blocks:
        if judge(options.hcasim, None, [block]) != "survived":
            sys.exit(f"{block} fails the suite as it is")
    users = {
        file: [block for block in SLOTS if file in sources_of(block)]
        for file in sorted(set().union(*map(sources_of, blocks)))
    }
    mutants = [mutant for file in users for mutant in mutants_of(BLOCKS / file)]
    random.Random(options.seed).shuffle(mutants)
    equivalents = known_equivalents()
    fates: Counter[str] = Counter()
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    judged = pool.map(lambda mutant: judge(options.hcasim, mutant, users[mutant.file]), mutants)
    for mutant, fate in zip(mutants, judged, strict=True):
        if fate == "survived" and mutant.key() in equivalents:
            fate = "equivalent"
        if fate != "invalid":
            fates[fate] += 1
            print(fate, f"{mutant.file}:{mutant.line}", *mutant.key()[1:], sep="\t", flush=True)
        if fates.total() == options.count:
            break
    pool.shutdown(cancel_futures=True)
    print(
        f"{fates.total()} mutants: {fates['killed']} killed, {fates['equivalent']} equivalent,",
        f"{fates['survived']} unexplained",
    )
    return 1 if fates["survived"] else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HCASIM_CACHE_DIR"] = cache
        sys.exit(main())
