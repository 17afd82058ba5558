"""statsmodels' joint density of continuous, ordered and unordered variables."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.compat._common import REFUSALS
from kdefast.compat.statsmodels.categories import CUMULATIVE
from kdefast.compat.statsmodels.product import Product, read_finite
from kdefast.compat.statsmodels.ratios import Ratio
from kdefast.compat.statsmodels.shortcuts import has_quick_cdf, is_brief_pdf
from kdefast.compat.statsmodels.squares import integral_of_square
from kdefast.optional import needs

with needs("statsmodels"):
    from statsmodels.nonparametric._kernel_base import _adjust_shape
    from statsmodels.nonparametric.kernel_density import KDEMultivariate as _Peer


class KDEMultivariate(_Peer):
    """``statsmodels.nonparametric.KDEMultivariate``, with its sums done by kdefast.

    The arguments, the attributes and the search for a bandwidth are statsmodels' own. Jobs of up to
    a million pairs are exact, and the sums of larger ones are within a relative 1e-9. The time
    grows with the number of categories, the distinct combinations of the discrete variables.

    Examples
    --------
    >>> from kdefast.compat.statsmodels import KDEMultivariate
    >>> height, group = [1.6, 1.7, 1.8, 1.9, 1.7], [0, 0, 1, 1, 1]
    >>> kde = KDEMultivariate([height, group], "cu", bw=[0.1, 0.2], rng=0)
    >>> kde.pdf([[1.7, 0], [1.7, 1], [1.9, 1]]).round(3)
    array([1.303, 1.368, 1.135])
    """

    def pdf(self, data_predict: ArrayLike | None = None) -> Any:
        """The density at some points, by default the data."""
        with suppress(*REFUSALS):
            points = read_points(data_predict, self.data)
            if not is_brief_pdf(self.data, points):
                product = Product(self.data, self.var_type, self.bw)
                return np.squeeze(product.sums(product.groups(points)) * product.scale / self.nobs)
        return super().pdf(data_predict)

    def cdf(self, data_predict: ArrayLike | None = None) -> Any:
        """The distribution function. With several continuous variables it is statsmodels' own."""
        types = self.var_type
        with suppress(*REFUSALS):
            points = read_points(data_predict, self.data)
            if "c" not in types or has_quick_cdf(self.data, points, types):
                product = Product(self.data, types, self.bw, [CUMULATIVE] * self.k_vars)
                summed = product.cumulative_sums if product.continuous else product.sums
                return np.squeeze(summed(product.groups(points)) / self.nobs)
        return super().cdf(data_predict)

    def loo_likelihood(self, bw: ArrayLike, func: Callable[[Any], Any] = np.positive) -> Any:
        """Minus the total over the rows of `func` of the other rows' kernels, summed there."""
        try:
            left_out = Ratio(Product(self.data, self.var_type, bw), None, None)
        except REFUSALS:
            return super().loo_likelihood(bw, func)
        return -left_out.total(func)

    def imse(self, bw: ArrayLike) -> Any:
        """The least-squares cross-validation score."""
        with suppress(*REFUSALS):
            product = Product(self.data, self.var_type, bw)
            left_out = product.scale * product.sums(product.groups(None)).sum()
            return integral_of_square(product) / self.nobs**2 - left_out / math.comb(self.nobs, 2)
        return super().imse(bw)


def read_points(points: ArrayLike | None, data: Any) -> Floats:
    """In the data's layout, by the peer's conventions. None stands for the data."""
    return read_finite(data if points is None else _adjust_shape(points, data.shape[1]))
