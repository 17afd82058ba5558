"""What the ends of the axes mean for a selection."""

from dataclasses import replace

import numpy as np

from kdefast.bandwidth.criterion import SQUARED_ERROR, Criterion
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.forms import Form
from kdefast.bandwidth.robust import robust_spread
from kdefast.bandwidth.rules import normal_width
from kdefast.domain import Domain, Interval, reached
from kdefast.door.sample import Sample
from kdefast.summaries import Spread

MOST_FOLDED_DIMS = 3  # Pair sums count images only where they are binned.
_NEAR = 2.0  # In bandwidths. With no point this near an end, the density has no jump there.
_WEAK = 0.2  # A correlation that a full matrix gains about a percent from.
_HALVINGS = (4, 2, 1)  # Of a bandwidth, in the search for ripples, for each number of dimensions.


def near_ends(sample: Sample, shape: Spread | None = None) -> tuple[Interval, ...]:
    """The intervals whose bounds or seams the data, which has this `shape`, comes up to."""
    if sample.domain is None:
        return ()
    reaches = _NEAR * normal_width(sample) * (shape or robust_spread(sample)).deviations
    return reached(sample.domain.intervals, sample.cloud, reaches.tolist())


def require_foldable(sample: Sample, name: str) -> None:
    schema = sample.rows.schema
    if schema.dims > MOST_FOLDED_DIMS and (ends := near_ends(sample)):
        raise NotImplementedError(
            f'"{name}" allows for bounds and periods in at most {MOST_FOLDED_DIMS} dimensions, but '
            f"the data has {schema.dims} and reaches the ends of axis "
            f'{schema.label(ends[0].axis)}. Use "auto" or "mlcv".'
        )


def alternatives(sample: Sample, form: Form) -> list[tuple[Sample, Form]]:
    """The selections from pair sums to make, of which the widest has the least error.

    Pairs with mirror images measure the error only of a kernel that is its own mirror image. So a
    full matrix is selected as if there were no bounds, and only for data that is itself tilted.
    """
    domain = sample.domain
    if form != "full" or sample.rows.schema.dims == 1 or not (domain and domain.walls):
        return [(sample, form)]
    shape, circles = robust_spread(sample), domain.circles
    unbounded = replace(sample, domain=Domain(circles) if circles else None)
    if all(end.period for end in near_ends(sample, shape)):
        return [(unbounded, form)]
    if np.abs(np.tril(shape.correlation, -1)).max() < max(_WEAK, 3 / sample.n_effective**0.5):
        return [(sample, "diagonal")]
    return [(sample, "diagonal"), (unbounded, form)]


def ripple_width(evidence: Evidence, width: float) -> float | None:
    """A width with a far lower cross-validated error than the plug-in `width`, if there is one.

    Through a wide pilot, even modes that fill an axis look flat, and no edge leads to a narrower.
    """
    if not evidence.ceiling.is_low or evidence.dims > MOST_FOLDED_DIMS:
        return None

    def error(width: float, caution: float) -> float:
        variance = 2 * evidence.own + caution * evidence.roughness / evidence.size
        return Criterion(evidence, variance, SQUARED_ERROR)(evidence.pilot(width))

    # From narrow to wide, one table of lags serves them all.
    widths = [width / 2**k for k in range(_HALVINGS[evidence.dims - 1], 0, -1)]
    least, best = min((error(narrower, 2.0), narrower) for narrower in widths)
    return best if least < error(width, 0.0) else None
