! Square matrices from Matrix Market's coordinate files: real or integer, general or symmetric.
module matrix_market
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: csr_matrix, read_matrix, fail

  type :: csr_matrix
    integer(c_int32_t), allocatable :: starts(:), columns(:)
    real(c_double), allocatable :: values(:)
  end type

contains

  subroutine fail(message)
    character(*), intent(in) :: message
    write (error_unit, '(a)') message
    stop 2, quiet=.true.
  end subroutine

  function read_matrix(path) result(matrix)
    character(*), intent(in) :: path
    type(csr_matrix) :: matrix
    character(1024) :: line
    character(32) :: banner(5)
    integer :: file, status, n, width, entries, k
    integer, allocatable :: rows(:), columns(:)
    real(c_double), allocatable :: values(:)
    logical, allocatable :: is_mirrored(:)

    open (newunit=file, file=path, status='old', action='read', iostat=status)
    if (status /= 0) call fail('cannot read '//path)
    read (file, *, iostat=status) banner
    if (status /= 0) banner = ''
    banner = lower(banner)
    if (index(banner(1), '%%matrixmarket') == 0) call fail(path//' is not a Matrix Market file')
    if (banner(3) /= 'coordinate' .or. all(banner(4) /= ['real   ', 'integer']) &
        .or. all(banner(5) /= ['general  ', 'symmetric'])) &
      call fail(path//' must be in coordinates, real or integer, and general or symmetric')

    do
      read (file, '(a)', iostat=status) line
      if (status /= 0 .or. (line(1:1) /= '%' .and. line /= '')) exit
    end do
    if (status == 0) read (line, *, iostat=status) n, width, entries
    if (status /= 0) call fail(path//' does not give its sizes')
    if (n /= width .or. n < 1 .or. entries < 1) call fail(path//' must hold a square matrix with some entries')

    allocate (rows(entries), columns(entries), values(entries))
    do k = 1, entries
      read (file, *, iostat=status) rows(k), columns(k), values(k)
      if (status /= 0) call fail(path//' has a damaged entry, or too few')
    end do
    close (file)
    if (any(min(rows, columns) < 1 .or. max(rows, columns) > n)) call fail(path//' has an entry outside the matrix')

    ! A symmetric file holds one triangle.
    is_mirrored = banner(5) == 'symmetric' .and. rows /= columns
    matrix = by_rows(n, [rows, pack(columns, is_mirrored)], [columns, pack(rows, is_mirrored)], &
                     [values, pack(values, is_mirrored)])
  end function

  function by_rows(n, rows, columns, values) result(matrix)
    integer, intent(in) :: n, rows(:), columns(:)
    real(c_double), intent(in) :: values(:)
    type(csr_matrix) :: matrix
    integer, allocatable :: next(:)
    integer :: k

    allocate (matrix%starts(n + 1), source=0)
    allocate (matrix%columns(size(rows)), matrix%values(size(rows)))
    do k = 1, size(rows)
      matrix%starts(rows(k) + 1) = matrix%starts(rows(k) + 1) + 1
    end do
    matrix%starts(1) = 1
    do k = 1, n
      matrix%starts(k + 1) = matrix%starts(k + 1) + matrix%starts(k)
    end do
    next = matrix%starts
    do k = 1, size(rows)
      matrix%columns(next(rows(k))) = columns(k)
      matrix%values(next(rows(k))) = values(k)
      next(rows(k)) = next(rows(k)) + 1
    end do
  end function

  elemental function lower(word)
    character(*), intent(in) :: word
    character(len(word)) :: lower
    integer :: k
    lower = word
    do k = 1, len(word)
      if (word(k:k) >= 'A' .and. word(k:k) <= 'Z') lower(k:k) = achar(iachar(word(k:k)) + 32)
    end do
  end function

end module
