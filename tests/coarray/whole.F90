! What needs a fact that gfortran does not pass: gets of whole objects, and reductions of real(10).
#include "checks.inc"
module trees
  implicit none
  type leaf
    integer :: tag
    real, allocatable :: m(:, :), never(:)
  end type
  type record
    integer :: words(16)
  end type
  type tree
    type(leaf), allocatable :: leaves(:)
  end type
contains
  ! Out of the compiler's sight, so the memory is private.
  subroutine fill(one, value)
    type(leaf), intent(inout) :: one
    integer, intent(in) :: value
    one%tag = value
    allocate (one%m(0:value, 2), source=real(value))
  end subroutine
end module

program whole
  use checks
  use trees
  implicit none
  type(tree), save :: theirs[*], copy
  type(leaf), save :: one
  type(record), save :: records[*], plain
  integer, parameter :: extended = selected_real_kind(18)
  real(extended) :: sums(2)
  call begin()
  allocate (theirs%leaves(2))
  allocate (theirs%leaves(1)%m(1, 1), source=-1.0*me)
  call fill(theirs%leaves(2), me)
  records%words = [8192, 0, 0, 0, 4, 0, 0, 257, 4, 0, 1, 0, 1, 0, 1, 0]
  sync all
  plain = records[next]
  call check(all(plain%words == records%words), 'numbers that resemble a descriptor')
  copy = theirs[next]
  one = theirs[next]%leaves(2)
  call check(size(copy%leaves) == 2 .and. all(copy%leaves(1)%m == -next) .and. all(copy%leaves(2)%m == next), 'nested')
  call check(one%tag == next .and. all(ubound(one%m) == [next, 2]) .and. .not. allocated(one%never), 'bounds')
  one%m = 0
  copy%leaves(1)%m = 0
  deallocate (copy%leaves)
  sync all
  call check(all(theirs%leaves(1)%m == -me) .and. all(theirs%leaves(2)%m == me), 'the copies are apart')
  deallocate (theirs%leaves(2)%m)

  call litter_padding(sums)
  sums(1) = 1.5_extended*me
  sums(2) = -me
  call co_sum(sums(1))
  call co_min(sums(2))
  call check(sums(1) == 0.75_extended*n*(n + 1) .and. sums(2) == -n, 'real(10) with any padding')
  call finish()
contains
  subroutine litter_padding(values)
    use, intrinsic :: iso_c_binding
    real(extended), target, volatile :: values(2)
    integer(int8), pointer, volatile :: bytes(:)
    call c_f_pointer(c_loc(values), bytes, [c_sizeof(values)])
    bytes = 65
  end subroutine
end program
