"""The Numba source of the kernels. Imported only to compile them, never to run them."""
