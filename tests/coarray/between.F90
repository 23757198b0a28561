! A copy between two images leaves the caller's variables alone. gfortran 15 passes it fewer arguments than 16 does,
! and in `copy` the destination's descriptor lies just beyond them.
program between
  implicit none
  type holder
    integer, allocatable :: v(:)[:]
  end type
  type(holder), save :: held
  allocate (held%v(4)[*])
  held%v = [1, 2, 3, 4] + 10*this_image()
  sync all
  if (this_image() == 2) call copy()
  sync all
  if (any(held%v /= [21, 22, 23, 24])) error stop 99
  if (this_image() == 1) print '(a)', 'ok'
contains
  subroutine copy()
    held%v(:)[1] = held%v(:)[2]
  end subroutine
end program
