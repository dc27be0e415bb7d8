"""What the benchmarks share: timing a command or a call, and writing a table to results/benchmarks/. For Linux."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

# Give the other libraries their fastest BLAS. The OpenBLAS inside faiss does not know recent processors, and would
# fall back to a kernel that is three times slower.
os.environ.pop("OPENBLAS_L2_SIZE", None)
FLAGS = set(Path("/proc/cpuinfo").read_text().split())
for flag, kernel in (("avx2", "Haswell"), ("avx512f", "SkylakeX")):
    if flag in FLAGS:
        os.environ["OPENBLAS_CORETYPE"] = kernel

# pip leaves bytecode. Where it is missing and may not be written, every start would compile the libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

HELD_TO_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+sse4.2,+f16c",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX",
    "OPENCV_IPP": "avx2",
    "FAISS_OPT_LEVEL": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
}

HERE = Path(__file__).parent
SORF = sys.executable, "-m", "sorf", "--quiet"
DATA = Path(os.environ.get("SORF_DATA", "datasets")).absolute()
CALTECH = DATA / "caltech101" / "101_ObjectCategories"


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak resident memory; sorf is one process
    output: str


def measure(*command, settings=None):
    """`settings` are added to the command's environment."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=output, env=os.environ | (settings or {}))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"failed: {command}")
        output.seek(0)
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())


def best_time(call, repeats=3):
    """The shortest of several calls, after one that compiles and warms up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times[1:])


@contextmanager
def empty_cache():
    """A scratch folder, which also holds sorf's cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SORF_CACHE"] = folder
        os.environ.pop("SORF_CACHE_GB", None)
        yield Path(folder)


def record(name, header, rows):
    """Print the rows as they come, and store them for the docs."""
    kept = []
    for row in rows:
        print(" | ".join(row), flush=True)
        kept.append(row)
    processor = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line.lower())
    machine = f"{processor.partition(': ')[2]}, {os.cpu_count()} cores, Python {platform.python_version()}"
    file = HERE.parent / "results" / "benchmarks" / f"{name}.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(
        json.dumps({"machine": machine, "header": header, "rows": kept}, indent=1, ensure_ascii=False) + "\n"
    )


def record_tables(prefix, tables, usage):
    """Those that the command line names, or else all. Each is a header, and a function that gives its rows."""
    if not set(sys.argv[1:]) <= set(tables):
        sys.exit(usage)
    for name in sys.argv[1:] or tables:
        header, rows = tables[name]
        record(prefix + name, header, rows())
