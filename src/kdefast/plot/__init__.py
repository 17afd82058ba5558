"""Pictures of estimates, drawn with Matplotlib.

`curve`, `contours`, `scatter` and `corner` take an estimator, or data and any of `KDE`'s keywords.
Other keywords go to Matplotlib. A second call on the same axes draws in the next colour.
"""

from kdefast.optional import needs

with needs("matplotlib", "kdefast.plot"):
    from kdefast.plot.curves import curve
    from kdefast.plot.panels import corner
    from kdefast.plot.planes import contours, scatter
    from kdefast.plot.scores import cv_curve

__all__ = ["contours", "corner", "curve", "cv_curve", "scatter"]
