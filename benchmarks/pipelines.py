"""Whole runs of sorf from an empty cache, each straight after the peer's on the same cores.

sorf's time is that of the whole command. The peer's is its own figure, which leaves out its start-up.
With --one-job, both also run on a single core.
"""

import json
import os
import sys

from measuring import CALTECH, DATA, HERE, SORF, empty_cache, measure, record

import sorf

SCENES = "--set", "dataset=scenes15", "--set", "splits.train=100"


def peer(folder, train, jobs):
    return json.loads(
        measure(sys.executable, HERE / "peer_baseline.py", folder, "--train", train, "--jobs", jobs).output
    )


def compared(name, theirs, jobs, *arguments):
    with empty_cache() as scratch:
        cost = measure(*SORF, "run", *arguments, "--jobs", jobs, "--out", scratch / "results")
        accuracy = sorf.table(scratch / "results")["mean"][0]
    times = f"{theirs['seconds']:.1f} s", f"{cost.seconds:.1f} s", f"{theirs['seconds'] / cost.seconds:.1f}×"
    return [
        name,
        str(jobs),
        *times,
        f"{theirs['mean_class_accuracy']:.1f}",
        f"{accuracy:.1f}",
        f"{cost.gigabytes:.1f} GB",
    ]


def rows(cores):
    with empty_cache() as scratch:  # compile the loops, and bring the files into memory for both sides
        measure(*SORF, "run", "caltech101_logpolar", "--set", "splits.repeats=1", "--out", scratch)
    caltech = peer(CALTECH, 20, cores)
    yield compared("SPM on Caltech101", caltech, cores, "caltech101_spm")
    yield compared("All 7 rows of table 8.1, against the peer's one", caltech, cores, "caltech101_logpolar")
    yield compared("SPM on 15 Scenes", peer(DATA / "scenes15", 100, cores), cores, "caltech101_spm", *SCENES)
    if "--one-job" in sys.argv:
        yield compared("SPM on Caltech101", peer(CALTECH, 20, 1), 1, "caltech101_spm")


if __name__ == "__main__":
    header = ["Ten splits of", "Jobs", "Peer", "sorf", "Ratio", "Peer's accuracy", "sorf's", "sorf's memory"]
    record("pipelines", header, rows(len(os.sched_getaffinity(0))))
