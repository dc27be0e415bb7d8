"""numba's vector code. It checks no bounds, and is no interface for plugins."""
