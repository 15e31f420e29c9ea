"""Each stage with its output. They import numba, SciPy and scikit-learn only when they have work to do."""
