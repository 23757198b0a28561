! Reads a neighbour's coarray, its allocatable component and, through a pointer, its private memory.
program images
  implicit none
  integer, parameter :: n = 50000

  type box
    integer, allocatable :: owned(:)
    integer, pointer :: borrowed(:) => null()
  end type

  type(box), save :: boxes[*]
  integer, allocatable :: plain(:)[:], got(:)
  integer, save, target :: hidden(n)
  integer :: next, total

  next = mod(this_image(), num_images()) + 1
  allocate (plain(n)[*], got(n))
  allocate (boxes%owned(n))
  plain = this_image()
  boxes%owned = 2*this_image()
  hidden = 3*this_image()
  boxes%borrowed => hidden
  sync all
  got(:) = plain(:)[next]
  if (any(got /= next)) error stop 'coarray'
  got(:) = boxes[next]%owned(:)
  if (any(got /= 2*next)) error stop 'allocatable component'
  got(:) = boxes[next]%borrowed(:)
  if (any(got /= 3*next)) error stop 'pointer component'
  total = 1
  call co_sum(total)
  if (total /= num_images()) error stop 'co_sum'
  if (this_image() == 1) print '(a)', 'ok'
  deallocate (got)
end program
