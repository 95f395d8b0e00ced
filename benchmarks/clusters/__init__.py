"""Times programs for `mpi` beside ones written for MPI. `runner.py` needs only the standard library."""
