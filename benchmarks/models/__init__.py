"""The example models, beside the same algorithms in C."""
