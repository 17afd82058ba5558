import pickle
import subprocess
import sys
from importlib import import_module
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from datasets import mixture
from matplotlib import mlab
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import neighbors

import kdefast
from kdefast.sums.choice import Cheapest

NAMES = [
    "scipy.stats.gaussian_kde",
    "seaborn._statistics.gaussian_kde",
    "seaborn._stats.density.gaussian_kde",
    "matplotlib.mlab.GaussianKDE",
    "sklearn.neighbors.KernelDensity",
    "statsmodels.nonparametric.kde.KDEUnivariate",
    "statsmodels.nonparametric.kernel_density.KDEMultivariateConditional",
    "statsmodels.nonparametric.api.KDEMultivariate",
    "statsmodels.graphics.boxplots.gaussian_kde",
    "KDEpy.FFTKDE",
    "KDEpy.TreeKDE.TreeKDE",
    "mlpack.kde",
]


def owners():
    found = (getattr(import_module(path), name) for path, name in (n.rsplit(".", 1) for n in NAMES))
    return {each.__module__.startswith("kdefast") for each in found}


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_it_replaces_every_name_until_the_last_patch_ends():
    assert owners() == {False}
    finders, outer = list(sys.meta_path), kdefast.patch()
    with pytest.raises(KeyError), kdefast.patch():
        raise KeyError
    assert owners() == {True}
    outer.undo()
    outer.undo()
    assert owners() == {False}
    assert sys.meta_path == finders


@pytest.mark.parametrize(
    "first", ["seaborn, statsmodels.api", "kdefast.compat.scipy, kdefast.compat.statsmodels"]
)
def test_it_reaches_libraries_imported_later_and_imports_none_itself(first):
    script = f"""if True:
        import sys, importlib, kdefast
        def owners():
            pairs = (name.rsplit(".", 1) for name in {NAMES})
            found = [getattr(importlib.import_module(path), name) for path, name in pairs]
            return sum(each.__module__.startswith("kdefast") for each in found)
        with kdefast.patch():
            print(sum(name.split(".")[0] in sys.modules for name in {NAMES}))
            import {first}
            print(owners())
        print(owners())
    """
    assert run(script) == ["0", str(len(NAMES)), "0"]


def test_what_was_made_before_goes_on_working():
    class Old(stats.gaussian_kde):
        def evaluate(self, points):
            return stats.gaussian_kde.evaluate(self, points)

    class Older(neighbors.KernelDensity):
        def fit(self, X):
            return neighbors.KernelDensity.fit(self, X)

    data = np.linspace(0, 1, 200)
    kde, violin, expected = Old(data), mlab.GaussianKDE(data), stats.gaussian_kde(data)(data)
    with kdefast.patch():
        assert_allclose(kde.evaluate(data), expected)
        assert Older().fit(data[:, None]).tree_.data.shape == (200, 1)
        restored = pickle.loads(pickle.dumps(violin))
    assert type(restored) is type(violin)
    assert_allclose(restored(data), expected)


def test_a_module_without_the_name_is_passed_over(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlpack", ModuleType("mlpack"))
    with kdefast.patch():
        assert stats.gaussian_kde.__module__ == "kdefast.compat.scipy"


def test_an_adapter_without_its_library_names_the_package():
    script = """if True:
        import sys, importlib
        for adapter in ("sklearn", "statsmodels", "KDEpy", "matplotlib", "mlpack"):
            sys.modules[adapter] = None
            try:
                importlib.import_module("kdefast.compat." + adapter.lower())
            except ImportError as error:
                print(str(error).split("pip install")[1])
    """
    assert run(script) == ["scikit-learn", "statsmodels", "KDEpy", "matplotlib", "mlpack"]


RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(mixture(RNG, 24_000, 2), columns=["x", "y"]).assign(
    w=RNG.random(24_000), group=RNG.choice(["a", "b"], 24_000)
)
PLOTS = {
    "kdeplot": lambda ax: sns.kdeplot(FRAME, x="x", hue="group", ax=ax),
    "weighted": lambda ax: sns.kdeplot(FRAME, x="x", weights="w", bw_adjust=0.5, fill=True, ax=ax),
    "cumulative": lambda ax: sns.kdeplot(FRAME, x="x", cumulative=True, ax=ax),
    "2-D": lambda ax: sns.kdeplot(FRAME[:4000], x="x", y="y", weights="w", gridsize=100, ax=ax),
    "histplot": lambda ax: sns.histplot(FRAME, x="x", kde=True, ax=ax),
    "violinplot": lambda ax: sns.violinplot(FRAME, x="group", y="x", ax=ax),
    "pandas": lambda ax: FRAME[["x", "y"]][:5000].plot.kde(ax=ax),
    "matplotlib": lambda ax: ax.violinplot(FRAME["x"]),
}


def lines_of(plot):
    axes = Figure().add_subplot()
    PLOTS[plot](axes)
    paths = [path.vertices for collection in axes.collections for path in collection.get_paths()]
    return np.concatenate([line.get_xydata() for line in axes.lines] + paths)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("plot", PLOTS)
def test_plots_draw_the_same_lines_through_the_core(monkeypatch, plot):
    sums, original = [], Cheapest.sum
    monkeypatch.setattr(Cheapest, "sum", lambda *given: sums.append(1) or original(*given))
    expected = lines_of(plot)
    assert not sums
    with kdefast.patch():
        found = lines_of(plot)
    assert sums
    assert_allclose(found, expected, rtol=1e-7, atol=1e-7 * (plot == "2-D"))
