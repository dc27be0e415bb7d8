"""Whole runs of sorf from an empty cache, each after the peer's on the same cores.

    pipelines.py [instructions] [pipelines] [jobs]

These name the tables to measure; the default is all. sorf's time is that of the whole command. The peer's is its own
figure, which leaves out its start-up. What a second job gains is measured on the whole commands of both.
"""

import json
import os
import statistics
import sys
import time
from functools import cache

from measuring import CALTECH, DATA, FLAGS, HELD_TO_AVX2, HERE, SORF, empty_cache, measure, record_tables

import sorf

CORES = len(os.sched_getaffinity(0))
RUNS = 5
SCENES = "--set", "dataset=scenes15", "--set", "splits.train=100"
INSTRUCTIONS = {
    name: settings
    for name, flag, settings in (("AVX2", "avx2", HELD_TO_AVX2), ("AVX-512", "avx512f", {}))
    if flag in FLAGS
} or {"Native": {}}
BEST = [*INSTRUCTIONS][-1]


@cache
def warm_up(instructions):
    """Compile the loops, and bring the files into memory for both sides."""
    with empty_cache() as folder:
        command = *SORF, "run", "caltech101_logpolar", "--set", "splits.repeats=1", "--out", folder
        measure(*command, settings=INSTRUCTIONS[instructions])


def at_rest(instructions, *command):
    """The system goes on writing and freeing memory for a while after a run, which would slow the next."""
    os.sync()
    time.sleep(3)
    return measure(*command, settings=INSTRUCTIONS[instructions])


def peer(folder, train, jobs=CORES, instructions=BEST):
    warm_up(instructions)
    return at_rest(instructions, sys.executable, HERE / "peer_baseline.py", folder, "--train", train, "--jobs", jobs)


def ours(*arguments, jobs=CORES, instructions=BEST):
    warm_up(instructions)
    with empty_cache() as scratch:
        cost = at_rest(instructions, *SORF, "run", *arguments, "--jobs", jobs, "--out", scratch / "results")
        return cost._replace(output=f"{sorf.table(scratch / 'results')['mean'][0]:.1f}")


def median_of_three(*arguments, jobs=CORES):
    return sorted(ours(*arguments, jobs=jobs) for _ in range(3))[1]


@cache
def spm_runs(instructions):
    """The peer's costs and sorf's, run in turns."""
    pairs = [
        (peer(CALTECH, 20, instructions=instructions), ours("caltech101_spm", instructions=instructions))
        for _ in range(RUNS)
    ]
    return tuple(zip(*pairs, strict=True))


def median_spm_runs():
    return [sorted(costs)[RUNS // 2] for costs in spm_runs(BEST)]


def by_instructions():
    for name in INSTRUCTIONS:
        their_costs, costs = spm_runs(name)
        times = [json.loads(cost.output)["seconds"] for cost in their_costs], [cost.seconds for cost in costs]
        ratios = ", ".join(f"{theirs / seconds:.2f}×" for theirs, seconds in zip(*times, strict=True))
        yield [name, *(f"{statistics.median(side):.1f} s" for side in times), ratios, costs[0].output]


def compared(name, their_cost, cost):
    theirs = json.loads(their_cost.output)
    times = f"{theirs['seconds']:.1f} s", f"{cost.seconds:.1f} s", f"{theirs['seconds'] / cost.seconds:.1f}×"
    return [name, *times, f"{theirs['mean_class_accuracy']:.1f}", cost.output, f"{cost.gigabytes:.1f} GB"]


def whole_runs():
    their_spm, our_spm = median_spm_runs()
    yield compared("SPM on Caltech101", their_spm, our_spm)
    yield compared("All 7 rows of table 8.1, against the peer's one", their_spm, median_of_three("caltech101_logpolar"))
    yield compared("SPM on 15 Scenes", peer(DATA / "scenes15", 100), median_of_three("caltech101_spm", *SCENES))


def speed_ups():
    alone = peer(CALTECH, 20, jobs=1), median_of_three("caltech101_spm", jobs=1)
    for name, one, many in zip(("Peer", "sorf"), alone, median_spm_runs(), strict=True):
        yield [name, f"{one.seconds:.1f} s", f"{many.seconds:.1f} s", f"{one.seconds / many.seconds:.2f}×"]


TABLES = {
    "instructions": (["Both sides use", "Peer", "sorf", "Ratio in each run", "sorf's accuracy"], by_instructions),
    "pipelines": (["Ten splits of", "Peer", "sorf", "Ratio", "Peer's accuracy", "sorf's", "sorf's memory"], whole_runs),
    "jobs": (["SPM on Caltech101", "1 job", f"{CORES} jobs", "Speed-up"], speed_ups),
}

if __name__ == "__main__":
    record_tables("", TABLES, __doc__)
