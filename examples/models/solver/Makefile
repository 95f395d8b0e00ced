# `make && ./solve csr MATRIX.mtx`. Add TARGET=cuda or TARGET=opencl for a GPU.

LOOPWRIGHT = loopwright
TARGET = cpu
FC = gfortran
FFLAGS = -O2 -Wall

MODULES = csr/solve_csr.f90 ellpack/solve_ellpack.f90
LIBRARIES = csr/libsolve_csr.a ellpack/libsolve_ellpack.a

solve: $(MODULES) matrix_market.f90 solve.f90
	$(FC) $(FFLAGS) $^ $(LIBRARIES) -o $@

csr/solve_csr.f90: csr.toml steps.c
ellpack/solve_ellpack.f90: ellpack.toml steps.c
$(MODULES):
	$(LOOPWRIGHT) model build $(@D).toml --library --target $(TARGET) -o $(@D)
	$(MAKE) -C $(@D) lib$(basename $(@F)).a

clean:
	rm -rf solve *.mod csr ellpack

.PHONY: clean
