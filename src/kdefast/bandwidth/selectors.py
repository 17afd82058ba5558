"""The table of bandwidth selectors."""

from collections.abc import Callable
from dataclasses import dataclass

from kdefast.bandwidth import cross_validation, diffusion, likelihood, plugin, rules
from kdefast.bandwidth.degeneracy import require_spread
from kdefast.bandwidth.evidence import Covariance
from kdefast.bandwidth.forms import Form, restricted
from kdefast.bandwidth.given import metric_of_spread
from kdefast.bandwidth.study import Study, guarded_normal, study
from kdefast.door.sample import Sample
from kdefast.kernels import Kernel
from kdefast.summaries import Spread
from kdefast.sums.metric import Metric

_MOST_DIMS, _MOST_MATRIX_DIMS = 256, 32


@dataclass(frozen=True)
class Rule:
    """A formula in the data's spread."""

    formula: Callable[[Sample], Spread]

    def select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        return metric_of_spread(restricted(self.formula(sample), form), kernel)


@dataclass(frozen=True)
class Search:
    """A selector that learns from the pairs of points."""

    name: str
    choose: Callable[[Study, Kernel], Covariance]
    most_dims: int = _MOST_DIMS
    is_diagonal: bool = False

    def select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        require_spread(sample)
        self.require_dims(sample.rows.schema.dims, form)
        found = study(sample, "diagonal" if self.is_diagonal and form == "full" else form)
        return metric_of_spread(found.evidence.in_data_units(self.choose(found, kernel)), kernel)

    def require_dims(self, dims: int, form: Form) -> None:
        if dims > self.most_dims:
            serves = "one dimension" if self.most_dims == 1 else f"{self.most_dims} dimensions"
            other = "plugin" if dims <= _MOST_MATRIX_DIMS else "auto"
            raise ValueError(
                f'"{self.name}" serves at most {serves}, but the data has {dims}. Use "{other}".'
            )
        if form == "full" and dims > _MOST_MATRIX_DIMS:
            raise ValueError(
                f'"{self.name}" selects a full matrix in at most {_MOST_MATRIX_DIMS} dimensions, '
                f'but the data has {dims}. Use select_bandwidth with form="diagonal" or "scalar".'
            )


class Auto:
    def select(self, sample: Sample, kernel: Kernel, form: Form) -> Metric:
        dims = sample.rows.schema.dims
        if dims > 3:
            require_spread(sample)
            return metric_of_spread(guarded_normal(sample, form), kernel)
        return SEARCHES["sj" if dims == 1 else "plugin"].select(sample, kernel, form)


def _for_gaussian(choose: Callable[[Study], Covariance]) -> Callable[[Study, Kernel], Covariance]:
    return lambda found, kernel: choose(found)


SEARCHES = {
    search.name: search
    for search in (
        Search("sj", _for_gaussian(plugin.sheather_jones), 1),
        Search("plugin", _for_gaussian(plugin.direct), _MOST_MATRIX_DIMS),
        Search("isj", _for_gaussian(diffusion.improved_sheather_jones), 2, is_diagonal=True),
        Search("lscv", _for_gaussian(cross_validation.least_squares)),
        Search("mlcv", likelihood.most_likely),
        Search("bcv", _for_gaussian(cross_validation.biased), 1),
        Search("scv", _for_gaussian(cross_validation.smoothed)),
    )
}

SELECTORS: dict[str, Auto | Rule | Search] = {
    "auto": Auto(),
    "silverman": Rule(rules.silverman),
    "normal": Rule(rules.normal),
    "scott": Rule(rules.scott),
    **SEARCHES,
}
