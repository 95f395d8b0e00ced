"""Times programs for CUDA and OpenCL beside hand-written ones. `runner.py` needs only the standard library."""
