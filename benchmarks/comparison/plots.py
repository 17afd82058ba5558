"""The two pictures. A contender has the same colour and marker in both."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

LOOKS = {
    "kdefast": ("#d7191c", "o"),
    "SciPy": ("#0072b2", "s"),
    "scikit-learn": ("#e69f00", "^"),
    "statsmodels": ("#56b4e9", "v"),
    "KDEpy": ("#009e73", "D"),
    "mlpack": ("#8e6bb8", "P"),
    "FIGTree": ("#8c6d46", "X"),
    "FINUFFT": ("#555555", "h"),
}
ROUNDING = 1e-15  # Smaller errors are drawn here.


def time_against_error(panels, path):
    """`panels` is title -> contender -> results."""
    figure, pairs = _figure(panels, "largest relative error")
    for axes, curves in pairs:
        for name, results in curves.items():
            errors = [max(result.error, ROUNDING) for result in results]
            axes.plot(errors, [result.seconds for result in results], **_style(name))
            for error, result in zip(errors, results, strict=True):
                if result.scaled:
                    axes.plot(error, result.seconds, **_style(name), markerfacecolor="white")
        axes.xaxis.set_major_locator(LogLocator(base=1000))
    hollow = Line2D([], [], color="gray", marker="o", ms=4, mfc="white", ls="")
    hollow.set_label("scaled from\na subset")
    _save(figure, panels, path, hollow)


def time_against_size(panels, path):
    """`panels` is title -> contender -> n -> seconds."""
    figure, pairs = _figure(panels, "samples, n")
    for axes, curves in pairs:
        for name, times in curves.items():
            axes.plot(list(times), list(times.values()), **_style(name))
    _save(figure, panels, path)


def _style(name):
    colour, marker = LOOKS[name]
    width, size, layer = (2.8, 6, 3) if name == "kdefast" else (1.1, 4.5, 2)
    return {"color": colour, "marker": marker, "lw": width, "ms": size, "zorder": layer}


def _figure(panels, label):
    figure = Figure(figsize=(8, 3.5), dpi=100, layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, title in zip(row, panels, strict=True):
        axes.set(xscale="log", yscale="log", xlabel=label)
        axes.set_title(title, fontsize=10)
        axes.tick_params(labelsize=9, length=0)
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(
            FuncFormatter(lambda t, _: f"{t:g} s" if t >= 1 else f"{t * 1e3:g} ms")
        )
    row[0].set_ylabel("time (lower is better)")
    return figure, zip(row, panels.values(), strict=True)


def _save(figure, panels, path, *more_keys):
    drawn = [name for name in LOOKS if any(name in curves for curves in panels.values())]
    keys = [Line2D([], [], label=name, **_style(name)) for name in drawn]
    legend = figure.legend(
        handles=[*keys, *more_keys], loc="outside right center", frameon=False, fontsize=9
    )
    legend.get_texts()[0].set_fontweight("bold")
    figure.savefig(path)
