! gfortran 15 and 16 leave variables undefined where a module's procedure accesses that module's coarray.
module owner
  implicit none
  integer :: cell[*]
contains
  subroutine put(image, value)
    integer, intent(in) :: image, value
    cell[image] = value
  end subroutine

  integer function get(image)
    integer, intent(in) :: image
    get = cell[image]
  end function
end module

program owned
  use owner
  implicit none
  call put(3 - this_image(), this_image())
  sync all
  if (cell /= 3 - this_image() .or. get(3 - this_image()) /= this_image()) error stop 99
  if (this_image() == 1) print '(a)', 'ok'
end program
