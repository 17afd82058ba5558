"""What is drawn is what the estimators say."""

import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.colors import same_color
from matplotlib.figure import Figure

import kdefast
from kdefast import KDE, AdaptiveKDE, TransformedKDE, plot

matplotlib.use("Agg")

NORMAL = np.random.default_rng(0).normal(size=(400, 3))
X, XY = NORMAL[:, 0], NORMAL[:, :2]
CHAIN = pd.DataFrame(abs(NORMAL), columns=["a", "b", "c"])


@pytest.fixture
def ax():
    return Figure().subplots()


def rug_of(ax):
    return np.array([tick[0, 0] for tick in ax.collections[-1].get_segments()])


def test_plot_is_imported_on_first_use_and_names_its_extra():
    code = """if True:
        import sys, kdefast
        sys.modules["matplotlib"] = None
        assert not hasattr(kdefast, "plots")
        kdefast.plot
    """
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert error.strip().endswith("pip install matplotlib")


@pytest.mark.parametrize("kde", [KDE(X), AdaptiveKDE(X), TransformedKDE(np.exp(X / 9), "log")])
def test_curve_is_the_grid_and_its_band_two_standard_errors(ax, kde):
    assert plot.curve(kde, ax=ax, size=50, linewidth=3) is ax
    grid, (line,) = kde.grid(50), ax.lines
    np.testing.assert_allclose(line.get_xydata(), np.c_[grid.axes[0], grid.values], atol=1e-5)
    top = (grid.values + 2 * kde.stderr(grid.axes[0])).max()
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(top, rel=1e-4)
    assert line.get_linewidth() == 3


@pytest.mark.parametrize("limits", [None, (-1, 9)])
def test_curve_drops_to_zero_at_a_bound(ax, limits):
    plot.curve(CHAIN[["a"]], ax=ax, bounds=[(0, None)], limits=limits)
    foot, top = ax.lines[0].get_xydata()[:2]
    assert (*foot, top[0]) == (0, 0, 0)
    assert top[1] == pytest.approx(KDE(CHAIN.a, bounds=(0, None)).pdf(0), rel=1e-4)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "density")


def test_a_periodic_axis_shows_one_turn_without_edges(ax):
    plot.curve(X * 50 % 360, ax=ax, period=360)
    assert ax.get_xlim() == (0, 360)
    assert ax.lines[0].get_ydata()[0] == pytest.approx(ax.lines[0].get_ydata()[-1], rel=1e-4)
    assert ax.lines[0].get_ydata()[0] > 0


@pytest.mark.parametrize(
    "kde", [AdaptiveKDE(X, kind="balloon"), KDE(abs(X), 1, kernel="biweight", bounds=(0, None))]
)
def test_a_band_that_cannot_be_had_is_left_out_unless_asked_for(ax, kde):
    assert not plot.curve(kde, ax=ax, rug=False, size=20).collections
    with pytest.raises((ValueError, NotImplementedError), match=r"stderr|standard errors"):
        plot.curve(kde, ax=ax, band=True, size=20)


def test_the_rug_of_big_data_keeps_the_lone_points(ax):
    data = np.r_[np.random.default_rng(0).normal(size=200_000), 7, 8]
    ticks = rug_of(plot.curve(data, ax=ax, bandwidth=0.1))
    assert len(ticks) <= 2000
    assert {7, 8} <= set(ticks) <= set(data)


def test_the_rug_is_darker_for_more_weight_and_absent_for_none(ax):
    plot.curve([0, 1, 2], ax=ax, bandwidth=1, weights=[1, 0, 3])
    light, heavy = ax.collections[-1].get_colors()[:, 3]
    assert list(rug_of(ax)) == [0, 2]
    assert light < heavy
    assert rug_of(plot.curve([0, 1], ax=ax, bandwidth=1, limits=(2, 3))).size == 0


def test_times_get_time_axes(ax):
    when = pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(X, "D")
    frame = pd.DataFrame({"when": when, "wait": pd.to_timedelta(CHAIN.b, "h")})
    drawn = plot.scatter(frame, ax=ax).collections[-1].get_offsets()
    np.testing.assert_allclose(np.sort(drawn[:, 0]), np.sort(dates.date2num(when)), rtol=1e-12)
    plot.contours(frame, ax=ax, bounds={"wait": (pd.Timedelta(0), None)})
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("when (UTC)", "wait")
    assert "Mar" in [label.get_text() for label in ax.get_xticklabels()]
    assert "2 h" in [label.get_text() for label in ax.get_yticklabels()]
    assert np.ptp(ax.get_xlim()) < 10


def test_contours_are_at_the_levels_of_their_masses(ax):
    kde = KDE(XY * [1, 5], weights=CHAIN.c)
    lines = plot.contours(kde, [0.5, 0.9], ax=ax).collections[-1]
    np.testing.assert_allclose(lines.levels, kde.levels([0.9, 0.5]), rtol=1e-4)
    for level, path in zip(lines.levels, lines.get_paths(), strict=True):
        np.testing.assert_allclose(kde.pdf(path.vertices), level, rtol=0.01)


def test_contours_are_closed_along_a_bound_and_clear_of_the_frame(ax):
    plot.contours(CHAIN[["a", "b"]], 0.68, ax=ax, bounds=[(0, None)] * 2)
    (path,) = ax.collections[-1].get_paths()
    assert path.codes[-1] == path.CLOSEPOLY
    assert list(path.vertices.min(axis=0)) == [0, 0]
    assert max(ax.get_xlim()[0], ax.get_ylim()[0]) < 0


def test_scatter_of_big_data_keeps_the_lone_points_and_has_the_densest_on_top(ax):
    data = np.r_[np.random.default_rng(0).normal(size=(100_000, 2)), [[8, 8], [-7, 0]]]
    kde = KDE(data, 0.2)
    dots = plot.scatter(kde, ax=ax).collections[-1]
    points, colours = dots.get_offsets().data, dots.get_array().data
    assert len(points) < 25_000
    assert {(8, 8), (-7, 0)} <= set(map(tuple, points))
    assert (np.diff(colours) >= 0).all()
    np.testing.assert_allclose(colours, kde.pdf(points), rtol=1e-5)


@pytest.mark.parametrize(
    ("draw", "data"), [(plot.curve, X), (plot.contours, XY), (plot.scatter, XY), (plot.cv_curve, X)]
)
def test_a_second_call_overlays_in_the_next_colour(ax, draw, data):
    draw(data, ax=ax, label="one")
    handles, labels = draw(data + 1, ax=ax, label="two").get_legend_handles_labels()
    assert labels == ["one", "two"]
    assert same_color([handle.get_color() for handle in handles], ["C0", "C1"])


def test_corner_of_raw_data_selects_for_each_panel_and_overlays():
    options = {"weights": CHAIN.c, "n_effective": 100}
    figure = plot.corner(CHAIN, figure=Figure(), bounds={"a": (0, None)}, label="one", **options)
    x, y = figure.axes[0].lines[0].get_xydata()[1:].T
    np.testing.assert_allclose(y, KDE(CHAIN.a, bounds=(0, None), **options).pdf(x), atol=1e-5)
    levels = KDE(CHAIN[["b", "c"]], **options).levels([0.95, 0.68])
    np.testing.assert_allclose(figure.axes[4].collections[-1].levels, levels, rtol=1e-4)
    assert [ax.get_xlabel() for ax in figure.axes] == ["", "", "", "a", "b", "c"]
    assert [ax.get_ylabel() for ax in figure.axes] == ["", "b", "", "c", "", ""]

    assert plot.corner(CHAIN + 1, figure=figure, label="two") is figure
    assert all(same_color(ax.lines[-1].get_color(), "C1") for ax in figure.axes)
    assert [text.get_text() for text in figure.legend().get_texts()] == ["one", "two"]
    with pytest.raises(ValueError, match="same columns"):
        plot.corner(CHAIN[["b", "a", "c"]], figure=figure)


LINEAR = {"bounds": (0, None), "boundary": "linear"}


@pytest.mark.parametrize(
    ("whole", "first"),
    [
        (KDE(XY), KDE(XY).marginal(0)),
        (KDE(XY, [1, 2], kernel="biweight"), KDE(X, 1, kernel="biweight")),
        (KDE(abs(XY), [0.3, 0.4], **LINEAR), KDE(abs(X), 0.3, **LINEAR)),
        (TransformedKDE(np.exp(XY / 3), "log", 0.2), TransformedKDE(np.exp(X / 3), "log", 0.2)),
        (AdaptiveKDE(XY, 0.3 + CHAIN.c / 9), AdaptiveKDE(X, 0.3 + CHAIN.c / 9)),
    ],
)
def test_corner_of_an_estimate_uses_its_blocks_of_h(whole, first):
    x, y = plot.corner(whole, figure=Figure()).axes[0].lines[0].get_xydata()[1:].T
    np.testing.assert_allclose(y, first.pdf(x), atol=1e-5)


@pytest.mark.parametrize("criterion", ["lscv", "mlcv"])
@pytest.mark.parametrize("data", [X, XY], ids=["1-D", "2-D"])
def test_cv_curve_is_the_scores_round_the_selectors_choice(ax, data, criterion):
    line, mark = plot.cv_curve(data, criterion=criterion, ax=ax).lines
    x, best = line.get_xdata(), kdefast.select_bandwidth(data, criterion)
    tried = x if data.ndim == 1 else [m * m * best for m in x]
    np.testing.assert_allclose(line.get_ydata(), kdefast.cv_score(data, tried, criterion), 1e-5)
    assert mark.get_xdata() == pytest.approx(best if data.ndim == 1 else 1)
    assert mark.get_marker() == "o"


def test_cv_curve_points_past_an_end_that_is_best(ax):
    assert plot.cv_curve(X, [3, 1, 2], ax=ax).lines[-1].get_marker() == "<"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: plot.curve(XY), ValueError, "curve draws 1-D data, but this is 2-D"),
        (lambda: plot.contours(X), ValueError, "Use curve"),
        (lambda: plot.scatter(NORMAL), ValueError, "Use corner"),
        (lambda: plot.corner(X), ValueError, "two or more columns"),
        (lambda: plot.corner(AdaptiveKDE(XY, kind="balloon")), ValueError, "balloon"),
        (lambda: plot.curve(KDE(X), bounds=(0, 1)), TypeError, "bounds= is for raw data"),
        (lambda: plot.cv_curve(KDE(X)), TypeError, "takes the data"),
        (lambda: plot.cv_curve(XY, [np.eye(2)]), ValueError, "multiples"),
    ],
)
def test_what_cannot_be_drawn_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()
