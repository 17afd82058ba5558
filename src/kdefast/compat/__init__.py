"""Other libraries' KDE interfaces, served by kdefast.

Import the module named after the library: `scipy`, `sklearn`, `statsmodels`, `kdepy`, `matplotlib`
or `mlpack`. Each needs that library installed.
"""
