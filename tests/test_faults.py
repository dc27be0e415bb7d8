"""Runs in real processes: signals, a full disk, a read-only home, and a Dask cluster on this machine."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import threadpoolctl

import sorf
from helpers import ROOT, SORF, run_sorf, stored_scores, write_classes, write_config
from sorf.classifiers.svm import Svm

WORK = Path("cache/sorf-cache-1/work")


@pytest.fixture
def undisturbed(sorf_cli, monkeypatch):
    """Write long.yaml, a run of many short splits, and return its scores."""
    images = write_classes("images", count=25, side=96, wobble=0.5)
    methods = {"SPM": {"encoder": "pyramid"}, "Pairs": {"encoder": "pairs", "codebook": {"size": 60}}}
    write_config(images, "long.yaml", splits={"name": "holdout", "train": 10, "repeats": 120}, methods=methods)
    with monkeypatch.context() as patch:
        patch.setenv("SORF_CACHE", "cache of the undisturbed run")
        sorf_cli("run", "long.yaml", "--out", "undisturbed")
    return stored_scores("undisturbed/long")


def start(*options):
    command = [*SORF, "run", "long.yaml", "--jobs", "2", *options]
    return subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a script's background job ignores it
    )


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr and process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def finished_work():
    return len(list(WORK.glob("[!.]*")))


def session_of(process):
    def session(pid):
        try:
            return os.getsid(pid)
        except OSError:
            return None

    return [pid for pid in psutil.pids() if session(pid) == process.pid]


def test_a_run_that_is_killed_20_times_ends_like_an_undisturbed_one(undisturbed):
    rng, done = random.Random(0), 0
    for attempt in range(20):
        stop = (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)[attempt % 4]
        with start() as process:
            if attempt < 4:  # from its first message on, while images are described and their packs written
                assert "75 images" in process.stderr.readline()
                time.sleep(rng.uniform(0, 0.1))
            else:
                target = finished_work() + rng.randint(1, 15)
                wait_until(lambda: finished_work() >= target, process)  # noqa: B023
                time.sleep(rng.uniform(0, 0.01))
            process.send_signal(stop)
            messages = process.communicate(timeout=60)[1]
        assert process.returncode != 0
        assert "Traceback" not in messages
        assert not session_of(process)
        assert finished_work() >= done
        done = finished_work()
    resumed = run_sorf("run", "long.yaml")
    assert "trials are already in the cache" in resumed.stderr
    assert stored_scores("results/long") == undisturbed
    assert not list(Path().rglob("*.partial"))


def test_what_a_killed_writer_left_is_removed(images, sorf_cli):
    writer = "import os, sys, pathlib, sorf.core.files as files\n"
    writer += "with files.atomic_write(pathlib.Path(sys.argv[1])): os.kill(os.getpid(), 9)"
    for target in (WORK / "entry", "results/small/scores.csv"):
        subprocess.run([sys.executable, "-c", writer, target], check=False)
    assert len(list(Path().rglob("*.partial"))) == 2
    sorf_cli("run", write_config(images))
    assert not list(Path().rglob("*.partial"))


def test_two_runs_share_one_cache(undisturbed):
    with start("--out", "first") as first, start("--out", "second") as second:
        assert (first.wait(200), second.wait(200)) == (0, 0)
    assert stored_scores("first/long") == stored_scores("second/long") == undisturbed


def test_a_full_disk_loses_nothing(images, sorf_cli):
    config = write_config(images)
    sorf_cli("run", config, "--set", "splits.repeats=1")
    earlier = stored_scores("results/small")
    full = run_sorf("run", config, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert full.returncode == 1
    assert "Cannot write to the cache" in full.stderr
    assert "File too large" in full.stderr.splitlines()[-1]
    assert "Traceback" not in full.stderr
    assert "SPM" in full.stdout
    assert stored_scores("results/small") == earlier
    assert not list(Path().rglob("*.partial"))
    assert sorf_cli("run", config).stdout == full.stdout


def test_it_runs_where_neither_the_install_nor_the_home_can_be_written(images, sorf_cli):
    # A file in the place of each cache folder stops even root, which ignores permissions.
    shutil.copytree(ROOT / "sorf", "install/sorf", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in Path("install").rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    Path("home").touch()
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("SORF", "XDG", "NUMBA"))}
    environment.update(HOME=str(Path("home").absolute()), PYTHONPATH=str(Path("install").absolute()))
    done = run_sorf("run", write_config(images), env=environment)
    assert "Cannot write to the cache" in done.stderr
    assert done.stdout == sorf_cli("run", write_config(images)).stdout


def test_workers_start_no_threads_of_their_own(images, monkeypatch):
    import cv2

    seen, fit = set(), Svm.candidates

    def spying_fit(*arguments):
        blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
        seen.update([cv2.getNumThreads(), *blas])
        return fit(*arguments)

    monkeypatch.setattr(Svm, "candidates", spying_fit)
    cv2.setNumThreads(3)
    with threadpoolctl.threadpool_limits(3):
        sorf.run(write_config(images), jobs=4)
    assert (seen, cv2.getNumThreads()) == ({1}, 3)


def test_arrays_over_a_megabyte_with_the_chi2_kernel():
    images = write_classes("images", count=40, side=128, wobble=0.2)
    wide = {"encoder": {"name": "pyramid", "levels": 4}, "classifier": {"kernel": "chi2", "scaling": "none", "c": 100}}
    config = write_config(images, splits={"name": "holdout", "train": 25, "repeats": 2}, methods={"Wide": wide})
    assert sorf.run(config, jobs=2)["mean"].item() > 80


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and a function that adds a worker with one thread."""
    pytest.importorskip("distributed", reason="needs the dask extra")
    with ExitStack() as stack:

        def launch(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            process = subprocess.Popen(
                [*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL, cwd="/"
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = launch("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"), scheduler)
        address = json.loads(file.read_text())["address"]
        yield address, lambda: launch("worker", address, "--nthreads", "1", "--no-nanny")


def test_dask_gives_the_same_scores_also_when_a_worker_is_killed(undisturbed, cluster):
    address, add_worker = cluster
    workers = [add_worker() for _ in range(2)]
    with start("--scheduler", address) as run:
        wait_until(lambda: finished_work() > 100 and all(map(has_run_sorf, workers)), run)
        workers[0].kill()
        assert finished_work() < 450
        assert run.wait(200) == 0, run.stderr.read()
    assert stored_scores("results/long") == undisturbed


def test_a_cluster_of_one_thread_does_the_work(images, cluster):
    address, add_worker = cluster
    worker = add_worker()
    done = run_sorf("run", write_config(images), "--scheduler", address)
    assert done.returncode == 0, done.stderr
    assert has_run_sorf(worker)


def has_run_sorf(worker):
    return any("_libsvm" in mapped.path for mapped in psutil.Process(worker.pid).memory_maps())


def test_it_runs_with_few_open_files(sorf_cli):
    """These features take a file of the cache for each image."""
    images = write_classes("images", count=30, side=128)
    features = {"name": "dense_sift", "step": 2, "max_side": 2048}
    config = write_config(images, features=features, splits={"name": "holdout", "train": 20, "repeats": 1})
    sorf_cli("run", config, "--out", "free", "--set", "codebook.size=5")
    limited = run_sorf("run", config, "-j", 4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
    assert "dense_sift" not in limited.stderr
    assert len(stored_scores("results/small")) == 2


@pytest.mark.parametrize(
    ("own_groups", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")]
)
def test_a_containers_memory_limit_is_met_before_the_work(images, sorf_cli, monkeypatch, own_groups, file):
    Path("groups", file).parent.mkdir(parents=True)
    Path("groups", file).write_text("300000000\n")
    Path("own").write_text(own_groups)
    monkeypatch.setattr("sorf.core.memory._GROUPS", Path("groups"))
    monkeypatch.setattr("sorf.core.memory._OWN_GROUPS", Path("own"))
    assert "this process may have 0.3 GB" in sorf_cli("run", write_config(images), fails=True).stderr
    assert not list(Path("cache").glob("*/features"))


@pytest.mark.skipif(not psutil.LINUX, reason="other systems do not enforce it")
def test_ulimit_counts_as_the_memory():
    code = "import resource, psutil; from sorf.core.memory import free_memory\n"
    code += "resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9, -1))\n"
    code += "print(free_memory())"
    assert int(subprocess.check_output([sys.executable, "-c", code])) == pytest.approx(10**9 - 2**29, rel=0.1)
