"""These are our own kernels, for float32 on a CPU. Each is a C++ file with the module that calls it."""
