"""statsmodels' density of some variables given others."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.compat._common import REFUSALS
from kdefast.compat.statsmodels.categories import CUMULATIVE, DENSITY, Family
from kdefast.compat.statsmodels.multivariate import read_points
from kdefast.compat.statsmodels.product import Product
from kdefast.compat.statsmodels.ratios import Ratio
from kdefast.compat.statsmodels.shortcuts import has_quick_cdf
from kdefast.compat.statsmodels.squares import conditional_squares
from kdefast.optional import needs

with needs("statsmodels"):
    from statsmodels.nonparametric.kernel_density import KDEMultivariateConditional as _Peer


class KDEMultivariateConditional(_Peer):
    """``statsmodels.nonparametric.KDEMultivariateConditional``, with its sums done by kdefast.

    The arguments, the attributes and the search for a bandwidth are statsmodels' own. Jobs of up to
    a million pairs are exact, and the sums of larger ones are within a relative 1e-9. The density
    stays finite however far the given values are from the data.

    Examples
    --------
    >>> from kdefast.compat.statsmodels import KDEMultivariateConditional
    >>> height, group = [1.6, 1.7, 1.8, 1.9, 1.7], [0, 0, 1, 1, 1]
    >>> kde = KDEMultivariateConditional([group], [height], "u", "c", bw=[0.2, 0.1], rng=0)
    >>> kde.pdf([0, 1], [1.9, 1.9]).round(3)
    array([0.247, 0.753])
    """

    def pdf(
        self, endog_predict: ArrayLike | None = None, exog_predict: ArrayLike | None = None
    ) -> Any:
        """The density of each `endog_predict` given its `exog_predict`, by default the data's."""
        with suppress(*REFUSALS):
            points = self._points(endog_predict, exog_predict)
            return np.squeeze(Ratio(*self._products(self.bw), points).values())
        return super().pdf(endog_predict, exog_predict)

    def cdf(
        self, endog_predict: ArrayLike | None = None, exog_predict: ArrayLike | None = None
    ) -> Any:
        """The conditional distribution function.

        It is statsmodels' own if a dependent variable is continuous and so is any other variable.
        """
        with suppress(*REFUSALS):
            points = self._points(endog_predict, exog_predict)
            if "c" not in self.dep_type:
                return Ratio(*self._products(self.bw, CUMULATIVE), points).values()
            if has_quick_cdf(self.data, points, self.data_type):
                joint, given = self._products(self.bw, CUMULATIVE)
                below = given.sums(given.groups(points[:, self.k_dep :]))
                return joint.cumulative_sums(joint.groups(points)) / below
        return super().cdf(endog_predict, exog_predict)

    def loo_likelihood(self, bw: ArrayLike, func: Callable[[Any], Any] = np.positive) -> Any:
        """Minus the total over the rows of `func` of the density estimated without that row."""
        try:
            left_out = Ratio(*self._products(bw), None)
        except REFUSALS:
            return super().loo_likelihood(bw, func)
        return -left_out.total(func)

    def imse(self, bw: ArrayLike) -> Any:
        """The least-squares cross-validation score.

        It takes about a hundred kernel sums for one continuous dependent variable, and never much
        more than one for each row.
        """
        with suppress(*REFUSALS), np.errstate(all="ignore"):
            joint, given = self._products(bw)
            response = Product(self.endog, self.dep_type, joint.bandwidths[: self.k_dep])
            left_out = Ratio(joint, given, None)
            squares = conditional_squares(response, given, left_out.below)
            return (squares - 2 * left_out.values()).mean()
        return super().imse(bw)

    def _products(self, bw: Any, dependent: Family = DENSITY) -> tuple[Product, Product]:
        """Of all the variables, and of the given ones."""
        families = [dependent] * self.k_dep + [DENSITY] * self.k_indep
        joint = Product(self.data, self.data_type, bw, families)
        return joint, Product(self.exog, self.indep_type, joint.bandwidths[self.k_dep :])

    def _points(self, endog: ArrayLike | None, exog: ArrayLike | None) -> Floats:
        return np.hstack([read_points(endog, self.endog), read_points(exog, self.exog)])
