! Allocatable and pointer components, which each image sizes alone.
#include "checks.inc"
module shapes
  implicit none
  type leaf
    integer, allocatable :: v(:), s
    real, allocatable :: m(:, :)
  end type
  type branch
    type(leaf), allocatable :: leaves(:)
  end type
  type view
    integer, pointer :: p(:) => null(), q => null()
  end type
contains
  ! The compiler cannot see that these work on part of a coarray.
  subroutine grow(v, last)
    integer, allocatable, intent(inout) :: v(:)
    integer, intent(in) :: last
    v = [v, last]
  end subroutine

  subroutine replace(v, value)
    integer, allocatable, intent(out) :: v(:)
    integer, intent(in) :: value
    allocate (v(2), source=value)
  end subroutine
end module

program components
  use checks
  use shapes
  implicit none
  type(leaf), save :: a[*]
  type(leaf), allocatable :: many(:)[:], b[:]
  type(branch), save :: tree[*]
  type(view), allocatable :: w[:]
  integer, allocatable, target, save :: private_array(:)
  integer, target, save :: private_scalar
  integer, allocatable, save :: got(:), picks(:)
  real :: row(3)
  real(8) :: wide(2)
  logical :: there
  integer :: i, k, round
  call begin()

  there = allocated(a[next]%v)
  call check(.not. there, 'a component starts unallocated')
  sync all
  allocate (a%v(-1:me + 2), a%s, a%m(me + 1, 3))
  a%v = [(100*me + i, i = -1, me + 2)]
  a%s = -me
  a%m = reshape([(i, i = 1, size(a%m))], shape(a%m))
  sync all
  there = allocated(a[next]%v)
  call check(there, 'allocated() of a remote component')
  got = a[next]%v
  call check(size(got) == next + 4 .and. got(lbound(got, 1)) == 100*next - 1, 'whole component')
  k = a[next]%s
  row = a[next]%m(2, :)
  call check(k == -next .and. all(row == 2 + [0, 1, 2]*(next + 1)), 'scalar and row')
  wide = a[next]%v(2:0:-2)
  call check(all(wide == 100*next + [2, 0]), 'reversed section, converted')
  picks = [3, -1]
  got = a[next]%v(picks)
  call check(all(got == 100*next + picks), 'vector subscript')
  sync all
  a[next]%v(0:1) = [7, 8]
  a[next]%s = me
  a[next]%m(1, :) = a[prev]%v(-1)
  sync all
  call check(all(a%v(0:2) == [7, 8, 100*me + 2]) .and. a%s == prev, 'puts')
  call check(all(a%m(1, :) == 100*(modulo(prev - 2, n) + 1) - 1), 'remote-to-remote copy')

  sync all
  deallocate (a%v)
  a%v = [me]
  do i = 1, me
    call grow(a%v, -i)
  end do
  sync all
  got = a[next]%v
  call check(size(got) == next + 1 .and. got(size(got)) == -next, 'component grown by assignment and by a procedure')
  sync all
  call replace(a%v, me)
  sync all
  k = a[next]%v(2)
  call check(k == next, 'component allocated by a procedure')
  sync all
  deallocate (a%v, a%s, a%m)

  allocate (tree%leaves(me + 1))
  allocate (tree%leaves(2)%v(3*me), source=me)
  sync all
  k = tree[next]%leaves(2)%v(3*next)
  there = allocated(tree[next]%leaves(1)%v)
  call check(k == next .and. .not. there, 'nested get')
  tree[next]%leaves(2)%v(1) = -me
  sync all
  call check(tree%leaves(2)%v(1) == -prev, 'nested put')
  deallocate (tree%leaves)

  allocate (many(3)[*])
  allocate (many(2)%v(me), source=5*me)
  sync all
  k = many(2)[next]%v(next)
  there = allocated(many(2)[next]%v)
  call check(k == 5*next .and. there, 'component of an array coarray')
  deallocate (many)

  ! DEALLOCATE synchronises before it frees anything, whichever images have components.
  do round = 1, 20
    allocate (b[*])
    if (me == 1 .or. round > 10) allocate (b%v(4), source=round)
    sync all
    do i = 1, merge(0, 20, me == 1)
      k = b[1]%v(4)
      call check(k == round, 'a component lasts until all images deallocate')
    end do
    deallocate (b)
  end do

  allocate (w[*])
  private_array = [(10*me + i, i = 1, 8)]
  private_scalar = me
  w%p => private_array(8:2:-2)
  w%q => private_scalar
  sync all
  got = w[next]%p
  k = w[next]%q
  call check(all(got == 10*next + [8, 6, 4, 2]) .and. k == next, 'pointers to ordinary memory')
  picks = [4, 1]
  got = w[next]%p(picks)
  call check(all(got == 10*next + [2, 8]), 'vector subscript of a pointer')
  sync all
  w[next]%p(2:3) = [-1, -2]
  w[next]%q = 0
  sync all
  call check(all(private_array(4:6) == [-2, 10*me + 5, -1]) .and. private_scalar == 0, 'puts through pointers')
  call finish()
end program
