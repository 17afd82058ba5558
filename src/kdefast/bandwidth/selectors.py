"""The table of bandwidth selectors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

from kdefast.bandwidth import cross_validation, diffusion, likelihood, plugin, rules
from kdefast.bandwidth.degeneracy import require_spread
from kdefast.bandwidth.ends import alternatives, require_foldable
from kdefast.bandwidth.evidence import Covariance
from kdefast.bandwidth.forms import Form, at_least, floored, restricted
from kdefast.bandwidth.given import metric_of_spread
from kdefast.bandwidth.modes import spread_within_modes
from kdefast.bandwidth.seam import unrolled
from kdefast.bandwidth.study import Study, study
from kdefast.bandwidth.ties import floors_of, grains_of
from kdefast.bounded.linear import correlates_walls
from kdefast.door.sample import Sample
from kdefast.kernels import Kernel
from kdefast.summaries import Spread
from kdefast.sums.metric import Metric
from kdefast.tasks import task

# Beyond this, a matrix has too many entries, and pair sums are lost beside the points' own terms.
_MOST_DIMS = 32


class Selector(ABC):
    def select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        """A bandwidth that no seam affects, and that the sample's boundary kernel can use."""
        seen = unrolled(sample)
        with task("bandwidth", self._sum_count(sample.rows.schema.dims, form)):
            metric = self._select(seen, kernel, form)
        domain = sample.domain
        if domain and domain.is_linear and correlates_walls(sample.cloud, domain, metric, kernel):
            return self._select(seen, kernel, "diagonal")
        return metric

    def _sum_count(self, dims: int, form: Form) -> int:
        """About how many kernel sums it takes, or 0 if they are no guide to its time."""
        return 0

    @abstractmethod
    def _select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric: ...


@dataclass(frozen=True)
class Rule(Selector):
    """A formula in the data's spread."""

    formula: Callable[[Sample], Spread]

    def _select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        return metric_of_spread(restricted(self.formula(sample), form), kernel)


@dataclass(frozen=True)
class Search(Selector):
    """A selector that learns from the pairs of points."""

    name: str
    choose: Callable[[Study, Kernel], Covariance]
    most_dims: int = _MOST_DIMS
    is_diagonal: bool = False
    takes_size: bool = True  # Its formulas have a place for an effective size.
    sums_pairs: bool = True  # For more than a start, so they must count the images.

    def _select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        require_spread(sample)
        self.require_dims(sample.rows.schema.dims, form)
        if not self.sums_pairs:
            return self._search(sample, kernel, form)
        require_foldable(sample, self.name)
        ways = alternatives(sample, "diagonal" if self.is_diagonal and form == "full" else form)
        found = (self._search(seen, kernel, shape) for seen, shape in ways)
        return max(found, key=lambda metric: metric.log_volume)

    def _search(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        """A size that the formulas cannot take acts by the power law. None can take a size above
        the sample's own, at which they would fit the points' own spikes."""
        dims, growth = sample.rows.schema.dims, sample.n_effective / sample.own_size
        if sample.weights_are_counts or (growth <= 1 and self.takes_size):
            growth = 1.0
        else:
            require_spread(sample := replace(sample, stated_size=None))
        found = study(sample, form)
        evidence, chosen = found.evidence, self.choose(found, kernel)
        if growth != 1:
            chosen = at_least(evidence.matrix(chosen * growth ** (-2 / (dims + 4))), evidence.floor)
        return metric_of_spread(evidence.in_data_units(chosen), kernel)

    def _sum_count(self, dims: int, form: Form) -> int:
        """As counted on normal data. Up to three dimensions, pair sums come from a lattice."""
        if not self.sums_pairs:
            entries = {"full": dims * (dims + 1) // 2, "diagonal": dims, "scalar": 0}[form]
            gradients = 0 if entries < 2 else 10 if entries > 3 and form == "full" else 6
            return (17 if dims <= 2 else 25) + gradients * (entries + 1)
        if dims <= 3:
            return 0
        return 9 if self.name == "plugin" else 36 if form == "scalar" else 60

    def require_dims(self, dims: int, form: Form) -> None:
        if dims > (most := self.most_dims):
            serves = "one dimension" if most == 1 else f"at most {most} dimensions"
            other = "plugin" if dims <= _MOST_DIMS else "auto"
            raise ValueError(
                f'"{self.name}" is for {serves}, but the data has {dims}. Use "{other}".'
            )
        if form == "full" and dims > _MOST_DIMS:
            raise ValueError(
                f'"{self.name}" selects a full matrix in at most {_MOST_DIMS} dimensions, '
                f'but the data has {dims}. Use select_bandwidth with form="diagonal" or "scalar".'
            )


class Auto(Selector):
    def _select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        dims = sample.rows.schema.dims
        if dims <= 3:
            return SEARCHES["sj" if dims == 1 else "plugin"]._select(sample, kernel, form)
        require_spread(sample)
        grains = grains_of(sample)
        deviations, correlation = restricted(spread_within_modes(sample, grains), form)
        normal = Spread(rules.normal_width(sample) * deviations, correlation)
        return metric_of_spread(floored(normal, floors_of(grains, form)), kernel)


def _for_gaussian(choose: Callable[[Study], Covariance]) -> Callable[[Study, Kernel], Covariance]:
    return lambda found, kernel: choose(found)


SEARCHES = {
    search.name: search
    for search in (
        Search("sj", _for_gaussian(plugin.sheather_jones), 1),
        Search("plugin", _for_gaussian(plugin.direct)),
        Search("isj", _for_gaussian(diffusion.improved_sheather_jones), 2, is_diagonal=True),
        Search("lscv", _for_gaussian(cross_validation.least_squares)),
        Search("mlcv", likelihood.most_likely, 256, takes_size=False, sums_pairs=False),
        Search("bcv", _for_gaussian(cross_validation.biased), 1),
        Search("scv", _for_gaussian(cross_validation.smoothed)),
    )
}

SELECTORS: dict[str, Selector] = {
    "auto": Auto(),
    "silverman": Rule(rules.silverman),
    "normal": Rule(rules.normal),
    "scott": Rule(rules.scott),
    **SEARCHES,
}
