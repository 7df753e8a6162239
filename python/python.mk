# The Python module.
