import io
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kdefast
from kdefast import _core
from kdefast.tasks import Task, Watch, task, this_thread, tracked

DATA = np.random.default_rng(0).normal(size=(600, 2))
CALLS = {
    "pdf": lambda: kdefast.KDE(DATA, 0.3).pdf(DATA),
    "selector": lambda: kdefast.select_bandwidth(DATA, "mlcv"),
    "scores": lambda: kdefast.cv_score(DATA, [0.1, 0.2, 0.4], "mlcv"),
    "cluster": lambda: kdefast.KDE(DATA, 0.3).cluster(DATA),
}


def eager(file, **options):
    return kdefast.progress(file=file, delay=0, mininterval=0, leave=True, **options)


def percentages(file):
    return [int(number) for number in re.findall(r"(\d+)%", file.getvalue())]


def let_the_core_poll():
    time.sleep(0.03)


def loop(count=3):
    for _ in tracked(range(count), "looping"):
        CALLS["pdf"]()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_results_are_the_same_bits(call):
    with eager(io.StringIO()):
        watched = call()
    assert np.array_equal(watched, call())


def test_quick_calls_show_nothing():
    with kdefast.progress(file=(file := io.StringIO()), delay=1e6):
        loop()
    assert file.getvalue() == ""


def test_nested_loops_share_one_bar_that_only_advances():
    with eager(file := io.StringIO()):
        for _ in tracked(range(4), "outer"):
            loop()
    shown = percentages(file)
    assert (file.getvalue().count("\n"), shown[-1]) == (1, 100)
    assert shown == sorted(shown)
    assert len(set(shown)) > 2
    assert re.search(r"outer.*\d\d:\d\d left", file.getvalue())


def test_core_work_in_no_task_has_a_bar_that_ends_with_it():
    with eager(file := io.StringIO()):
        let_the_core_poll()
        _core.weight_inside(DATA, None, None, [0.0, 0.0], [1.0, 1.0])
        assert (file.getvalue().count("\n"), percentages(file)[-1]) == (1, 100)


def test_time_left_is_that_of_this_step_and_those_to_come():
    assert Task("", steps=5).left(1.0, 1.0, 1.0) == 9.0
    assert Task("", steps=5, done=2, spent_on_done=4.0).left(4.5, None, 0.0) == 5.5


def test_a_measured_rate_replaces_the_prediction():
    assert Task("", seconds=100.0).left(2.0, 0.1, 0.1) == 98.0
    assert Task("", seconds=100.0).left(2.0, 3.0, 1.9) == 3.0


def test_time_left_is_unknown_once_the_expected_steps_are_used_up():
    assert Task("", steps=2, done=2, spent_on_done=4.0).left(4.5, 0.1, 0.5) is None


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_closes_the_bar_unfilled(error):
    def fail():
        with task("outer", 2):
            turns = iter(tracked(range(3), "held by the traceback"))
            next(turns)
            raise error

    with eager(file := io.StringIO()):
        with pytest.raises(error):
            fail()
        assert file.getvalue().endswith("\n")
        assert not this_thread.watch.tasks
    assert 100 not in percentages(file)


def test_ctrl_c_during_a_report_stops_the_core(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Watch, "report", interrupt)
    let_the_core_poll()
    with pytest.raises(KeyboardInterrupt), eager(io.StringIO()):
        CALLS["pdf"]()
    assert this_thread.watch is None


def test_other_threads_are_not_watched():
    with eager(file := io.StringIO()), ThreadPoolExecutor(1) as pool:
        pool.submit(loop).result()
    assert file.getvalue() == ""


def test_the_core_reports_in_any_thread():
    def watched():
        with eager(file := io.StringIO()):
            CALLS["pdf"]()
        return percentages(file)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(watched).result()[-1] == 100


def test_keywords_go_to_tqdm():
    with eager(file := io.StringIO(), desc="mine"):
        loop()
        with eager(silent := io.StringIO(), disable=True):
            loop()
    assert file.getvalue().startswith("\rmine")
    assert silent.getvalue() == ""
    with pytest.raises(KeyError, match="colur"), kdefast.progress(colur="red"):
        pass


def test_without_tqdm_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ModuleNotFoundError, match="pip install tqdm"), kdefast.progress():
        pass


def test_importing_kdefast_does_not_load_tqdm():
    code = "import kdefast, sys; assert 'tqdm' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
