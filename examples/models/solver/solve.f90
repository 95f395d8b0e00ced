! solve csr|ellpack MATRIX.mtx: solves A x = 1, and prints the number of steps and then x.
program solve
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t, c_long
  use matrix_market
  use solve_csr_module
  use solve_ellpack_module
  implicit none

  real(c_double), parameter :: tolerance = 1e-10_c_double
  integer(c_long), parameter :: limit = 10000
  character(4096) :: storage, path
  type(csr_matrix) :: a
  real(c_double), allocatable :: b(:), x(:)
  integer(c_long) :: n
  integer(c_int32_t) :: steps
  integer :: fault

  call get_command_argument(1, storage)
  call get_command_argument(2, path)
  if (command_argument_count() /= 2 .or. (storage /= 'csr' .and. storage /= 'ellpack')) &
    call fail('usage: solve csr|ellpack MATRIX.mtx')
  a = read_matrix(trim(path))
  n = size(a%starts) - 1
  allocate (b(n), x(n), source=1.0_c_double)

  if (storage == 'csr') then
    fault = solve_csr(n, size(a%values, kind=c_long), limit, a%starts, a%columns, a%values, b, tolerance, x, steps)
    if (fault /= 0) call fail(solve_csr_fault(fault))
  else
    call solve_padded(maxval(a%starts(2:) - a%starts(:n)))
  end if
  if (steps == limit) call fail('it did not converge; the matrix must be symmetric and positive definite')
  print '(i0)', steps
  print '(es25.17e3)', x

contains

  ! The model's [N, WIDTH] is (WIDTH, N) here.
  subroutine solve_padded(width)
    integer, intent(in) :: width
    integer(c_int32_t), allocatable :: columns(:, :)
    real(c_double), allocatable :: values(:, :)
    integer :: row, first, last

    allocate (columns(width, n), values(width, n))
    do row = 1, int(n)
      first = a%starts(row)
      last = a%starts(row + 1) - 1
      columns(:, row) = row
      values(:, row) = 0
      columns(:last - first + 1, row) = a%columns(first:last)
      values(:last - first + 1, row) = a%values(first:last)
    end do
    fault = solve_ellpack(n, int(width, c_long), limit, columns, values, b, tolerance, x, steps)
    if (fault /= 0) call fail(solve_ellpack_fault(fault))
  end subroutine

end program
