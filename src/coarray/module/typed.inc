  ! The interfaces for one type, ELEMENT. `shape` and `lower` are integers of any kind.
  interface farspan_shared_allocate
    subroutine NAME(allocate)(x, shape, lower, stat, errmsg) bind(c)
      import
      ELEMENT, pointer, intent(out) :: x(..)
      type(*), intent(in) :: shape(:)
      type(*), intent(in), optional :: lower(:)
      integer(c_int), intent(out), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine
  end interface

  interface farspan_shared_map_file
    subroutine NAME(map_file)(x, file, shape, offset, stat, errmsg) bind(c)
      import
      ELEMENT, pointer, intent(out) :: x(..)
      character(*, c_char), intent(in) :: file
      type(*), intent(in), optional :: shape(:), offset(..)
      integer(c_int), intent(out), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine
  end interface

  interface farspan_shared_deallocate
    subroutine NAME(deallocate)(x, stat, errmsg) bind(c)
      import
      ELEMENT, pointer, intent(inout) :: x(..)
      integer(c_int), intent(out), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine
  end interface

  interface farspan_coarray_pointer
    subroutine NAME(pointer)(p, coarray, image, stat, errmsg) bind(c)
      import
      ELEMENT, pointer, intent(out) :: p(..)
      ELEMENT, target :: coarray(..)
      integer(c_int), value :: image
      integer(c_int), intent(out), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine
  end interface
#undef ELEMENT
#undef NAME
