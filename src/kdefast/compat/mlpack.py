"""mlpack's `kde`."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.compat._common import REFUSALS, tolerance
from kdefast.kde import KDE
from kdefast.optional import needs

with needs("mlpack"):
    from mlpack import kde as _peer

__all__ = ["KDEModel", "kde"]

_KERNELS = {
    "gaussian": "gaussian",
    "epanechnikov": "epanechnikov",
    "laplacian": "exponential",
    "spherical": "uniform",
    "triangular": "triangular",
}

# The type and the values that mlpack accepts for each option. It is left to word the complaint.
_LEGAL: dict[str, tuple[type, Callable[[Any], bool]]] = {
    "abs_error": (float, lambda error: error >= 0),
    "algorithm": (str, {"dual-tree", "single-tree"}.__contains__),
    "bandwidth": (float, lambda width: width > 0),
    "initial_sample_size": (int, lambda size: 0 < size < 2**31),
    "kernel": (str, _KERNELS.__contains__),
    "mc_break_coef": (float, lambda share: 0 < share <= 1),
    "mc_entry_coef": (float, lambda factor: factor >= 1),
    "mc_probability": (float, lambda chance: 0 <= chance < 1),
    "rel_error": (float, lambda error: 0 <= error <= 1),
    "tree": (str, {"kd-tree", "ball-tree", "cover-tree", "octree", "r-tree"}.__contains__),
}

_LOOSEST = 0.05  # mlpack's default rel_error. It allows 1, which promises nothing.


class KDEModel:
    """The ``"output_model"`` of `kde`: the reference points and the kernel, but no bandwidth.

    Pass it back as `input_model`, or pickle it. mlpack's own function needs `to_mlpack`.

    Examples
    --------
    >>> from kdefast.compat.mlpack import kde
    >>> model = kde(reference=[1, 2, 2, 3, 5, 8])["output_model"]
    >>> kde(input_model=model, query=[2, 6], bandwidth=1.0)["predictions"].round(4)
    array([0.2144, 0.0501])
    """

    def __init__(self, reference: Floats, kernel: str) -> None:
        self._reference, self._kernel = reference, kernel
        self._latest: tuple[tuple[float, float], KDE] | None = None

    def to_mlpack(self) -> Any:
        """The same model, trained by mlpack.

        Examples
        --------
        >>> from kdefast.compat.mlpack import kde
        >>> type(kde(reference=[1, 2, 2, 3, 5, 8])["output_model"].to_mlpack()).__name__
        'KDEModelType'
        """
        data = self._reference
        trained = _peer(reference=data, query=data[:1], kernel=self._kernel, copy_all_inputs=True)
        return trained["output_model"]

    def _predict(self, query: Floats | None, bandwidth: float, rel_error: float) -> Floats:
        count = len(self._reference)
        rtol = tolerance(count * (count if query is None else len(query)))
        if rtol:  # A small job stays exact.
            rtol = max(rtol, min(rel_error, _LOOSEST))
        estimate = self._estimate(bandwidth, rtol)
        if query is not None:
            return estimate.pdf(query)
        # mlpack drops each point's own term, but still divides by n.
        return estimate.pdf(leave_one_out=True) * ((count - 1) / count)

    def _estimate(self, bandwidth: float, rtol: float) -> KDE:
        """Kept, so that a run of queries builds its tree or lattice once."""
        latest = self._latest
        if latest is None or latest[0] != (bandwidth, rtol):
            estimate = KDE(self._reference, bandwidth, kernel=_KERNELS[self._kernel], rtol=rtol)
            latest = self._latest = (bandwidth, rtol), estimate
        return latest[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return KDEModel, (self._reference, self._kernel)


def kde(
    abs_error: float | None = None,
    algorithm: str | None = None,
    bandwidth: float | None = None,
    check_input_matrices: bool = False,
    copy_all_inputs: bool = False,
    initial_sample_size: int | None = None,
    input_model: Any = None,
    kernel: str | None = None,
    mc_break_coef: float | None = None,
    mc_entry_coef: float | None = None,
    mc_probability: float | None = None,
    monte_carlo: bool = False,
    query: Any = None,
    reference: Any = None,
    rel_error: float | None = None,
    tree: str | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """`mlpack.kde`, with its sums done by kdefast. Every kernel integrates to 1.

    The options that are not listed here steer mlpack's algorithm. They are checked, and have no
    effect. No input is changed.

    Parameters
    ----------
    reference : array_like, shape (n,) or (n, d)
        The data.
    query : array_like, shape (m,) or (m, d), optional
        By default the data, each point without its own term in a sum that is still divided by n.
    bandwidth : float, default 1.0
        The default holds with an `input_model` too, as in mlpack.
    kernel : {"gaussian", "epanechnikov", "laplacian", "spherical", "triangular"}
    rel_error : float, optional
        The relative error that a large job may have, by default 1e-9. Small jobs are exact.
    input_model : KDEModel, optional
        In place of `reference` and `kernel`. A model that mlpack trained is left to mlpack.

    Returns
    -------
    dict
        ``"predictions"`` holds the densities, and ``"output_model"`` a `KDEModel`.

    Examples
    --------
    >>> from kdefast.compat.mlpack import kde
    >>> kde(reference=[1, 2, 2, 3, 5, 8], query=[2, 6], bandwidth=1.0)["predictions"].round(4)
    array([0.2144, 0.0501])
    """
    given = dict(locals())
    flags = check_input_matrices, copy_all_inputs, monte_carlo, verbose
    if all(isinstance(flag, bool) for flag in flags) and _are_legal(given):
        with suppress(*REFUSALS):
            model = input_model
            if input_model is None:
                model = KDEModel(_read_matrix(reference).copy(), kernel or "gaussian")
            if isinstance(model, KDEModel) and (input_model is None or reference is None):
                points = None if query is None else _read_matrix(query)
                predictions = model._predict(points, bandwidth or 1.0, rel_error or 0.0)
                return {"output_model": model, "predictions": predictions}

    # mlpack reorders and reshapes its arrays. Its model points into the reference without keeping
    # it alive, so that copy must be its own.
    given["query"] = deepcopy(query)
    if reference is not None and copy_all_inputs is False:
        given["copy_all_inputs"] = True
    if isinstance(input_model, KDEModel):
        given["input_model"] = input_model.to_mlpack()
    answer: dict[str, Any] = _peer(**given)
    return answer


def _are_legal(given: dict[str, Any]) -> bool:
    return all(
        given[name] is None or (isinstance(given[name], kind) and accepts(given[name]))
        for name, (kind, accepts) in _LEGAL.items()
    )


def _read_matrix(given: Any) -> Floats:
    """As mlpack does: columns count by their place, whatever their labels."""
    matrix = np.asarray_chkfinite(given, dtype=float)
    if matrix.ndim not in (1, 2):
        raise ValueError(f"points must have shape (n,) or (n, d), not {matrix.shape}.")
    return matrix[:, None] if matrix.ndim == 1 else matrix
