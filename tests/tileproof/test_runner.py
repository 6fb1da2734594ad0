import json
import multiprocessing
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from concrete.errors import InputError
from symbolic.asl.errors import AslError
from tileproof import workers as runner
from tileproof.workers import map_tasks


def mapped(work, tasks, **options):
    return [result for _, result in sorted(map_tasks(work, tasks, lost=lambda _, why: why, **options))]


def test_every_task_is_done_once_in_another_process():
    results = mapped(lambda n: (n * n, os.getpid()), range(20), jobs=3)
    assert [square for square, _ in results] == [n * n for n in range(20)]
    assert len({pid for _, pid in results} - {os.getpid()}) == 3
    assert not multiprocessing.active_children()


def test_a_group_stays_with_one_worker():
    in_step = multiprocessing.get_context("fork").Barrier(2)
    last = multiprocessing.get_context("fork").Barrier(2)

    def work(task):
        (last if task[1] == 2 else in_step).wait(60)  # so neither worker ever stands idle
        return os.getpid()

    tasks = [(group, n) for group in "ab" for n in range(3)]
    pids = mapped(work, tasks, jobs=2, group=lambda task: task[0])
    assert len(set(pids[:3])) == len(set(pids[3:])) == 1
    assert pids[0] != pids[3]


def test_a_worker_that_has_grown_too_large_is_replaced(monkeypatch):
    monkeypatch.setattr(runner, "MOST_GROWTH", 50 << 20)

    def work(megabytes):
        return len(b"x" * (megabytes << 20)) >> 20, os.getpid()

    found = [each for _, each in map_tasks(work, [0, 100, 0, 0], lost=lambda *_: None, jobs=1)]
    sizes, (first, second, third, fourth) = zip(*found, strict=True)
    assert sizes == (0, 100, 0, 0) and first == second != third == fourth


def test_a_dead_worker_costs_one_result():
    results = mapped(lambda n: os.kill(os.getpid(), signal.SIGKILL) if n == 1 else n, range(4), jobs=1)
    assert results == [0, "the worker process died (Killed)", 2, 3]


def test_a_crash_costs_one_result_and_says_where():
    first, second = mapped(lambda n: 1 // n, range(2), jobs=1)
    assert first.startswith("internal error at test_runner.py:") and "ZeroDivisionError" in first
    assert second == 1


def test_bad_input_in_a_worker_ends_the_map():
    def work(n):
        if n:
            raise AslError("no such name", "a.asl", 3)
        time.sleep(600)

    with pytest.raises(InputError, match=r"^a\.asl:3: no such name$"):
        mapped(work, range(2), jobs=2)
    assert not multiprocessing.active_children()


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def alive(group):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True)
    return sum(pgid == group and "Z" not in stat for pgid, stat in map(str.split, listed.stdout.splitlines()))


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_leaves_no_process_and_loses_no_verdict(copy, sent, status):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    process = copy.start("prove", "DOUBLE", "-j1", TOY="hang")
    signal.signal(signal.SIGINT, previous)
    try:
        wait_until(Path("hanging").exists)
        worker = Path("hanging").read_text()
        assert alive(worker) == 2  # the worker and its solver
    finally:
        os.killpg(process.pid, sent)
    _, err = process.communicate()
    assert process.returncode == status and "Traceback" not in err
    wait_until(lambda: not alive(worker))
    again = copy.prove()
    assert [name for name, result in again.items() if result.get("cached")] == ["DOUBLE-sum"]
    assert copy.status == 0


def test_a_terminated_run_shows_progress_and_writes_its_report(copy):
    process = copy.start("prove", "DOUBLE", "-j1", "--json", "out.json", TOY="hang")
    wait_until(Path("hanging").exists)
    assert process.stderr.readline().startswith("[")
    process.terminate()
    process.communicate()
    assert process.returncode == 128 + signal.SIGTERM
    record = json.loads(Path("out.json").read_text())
    verdicts = {each["property"]: each["verdict"] for each in record["results"]}
    assert verdicts["sum"] == "proved" and "unknown" in verdicts.values() and record["status"] == 3
