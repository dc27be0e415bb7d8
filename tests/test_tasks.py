from pathlib import Path

from helpers import read_csv, run_sorf, write_config

PLUGIN = '''
import numpy as np
from sorf.core.ending import Ending
from sorf.core.metrics import Metric
from sorf.tasks.base import Task

class Counter(Ending):
    """Counts the words that the training images use."""
    kind = "counter"
    name = "used"
    takes_encodings = False

    def fitting_bytes(self, images, encodings):
        return 0

class Counting(Task):
    ending = "counter"

    def evaluate(self, trainer, methods, test):
        ids = [np.concatenate([each.ids for each in trainer.words(m, m.channels[0])]) for m in methods]
        return [{"used": np.unique(each)} for each in ids]

    def answers(self, dataset, trials):
        return trials[0].details["used"]

Counting.add_metrics(Metric("used", "Words in use", len, unit="", high=None))
'''


def test_a_new_kind_of_task_needs_no_change_to_the_runner_or_the_report(images):
    Path("counting.py").write_text(PLUGIN)
    methods = {f"{size} words": {"codebook": {"size": size}} for size in (3, 7)}
    config = write_config(images, classifier=None, counter="used", methods=methods)
    done = run_sorf("--plugin", "counting.py", "run", config)
    assert "Words in use" in done.stdout, done.stderr
    assert [row["mean"] for row in read_csv(run_sorf("table", "results", "--format", "csv").stdout)] == ["3.0", "7.0"]
    assert "load that task's plugin" in run_sorf("report", "results").stderr
    assert run_sorf("--plugin", "counting.py", "report", "results").returncode == 0
