"""statsmodels' kernel density estimators, under their own names."""

from kdefast.compat.statsmodels.conditional import KDEMultivariateConditional
from kdefast.compat.statsmodels.multivariate import KDEMultivariate
from kdefast.compat.statsmodels.univariate import KDEUnivariate
from kdefast.optional import needs

with needs("statsmodels"):
    from statsmodels.nonparametric.kernel_density import EstimatorSettings

__all__ = ["EstimatorSettings", "KDEMultivariate", "KDEMultivariateConditional", "KDEUnivariate"]
