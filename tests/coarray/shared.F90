! The module farspan. The first argument is a file to write, or `memory`.
#include "checks.inc"
program shared
  use checks
  use farspan
  implicit none
  character(200) :: message
  integer :: status
  call begin()
  if (argument(1) == 'memory') then
    call memory()
  else
    call nodes()
    call allocation()
    call other_types()
    call files(trim(argument(1)))
    call broadcast()
    call neighbours()
    call bad_arguments()
    call finish()
  end if
contains
  subroutine nodes()
    integer :: leaders, i
    leaders = merge(1, 0, farspan_node_image() == 1)
    call co_sum(leaders)
    call check(leaders == farspan_num_nodes(), 'one first image on each node')
    call check(count([(farspan_node_index(i), i = 1, n)] == farspan_node_index()) == farspan_node_num_images(), 'nodes')
  end subroutine

  subroutine allocation()
    real, pointer, contiguous :: x(:, :) => null()
    call farspan_shared_allocate(x, [3, n], lower=[0, 1])
    call check(all(lbound(x) == [0, 1]) .and. all(ubound(x) == [2, n]) .and. all(x == 0), 'bounds, and zeros')
    sync all
    x(:, me) = 1
    sync all
    call check(sum(x) == 3*farspan_node_num_images(), 'the images of a node write one array')
    call farspan_shared_deallocate(x)
    call check(.not. associated(x), 'deallocation')
    call farspan_shared_allocate(x, [0, 5])
    call check(associated(x) .and. size(x) == 0, 'an empty array')
    call farspan_shared_deallocate(x)
  end subroutine

  subroutine other_types()
    integer(int8), pointer :: bytes(:, :, :, :, :, :, :, :) => null()
    integer(16), pointer :: scalar => null()
    complex(real128), pointer :: z(:) => null()
    call farspan_shared_allocate(bytes, int([1, 2, 1, 2, 1, 2, 1, 2], int64))
    call farspan_shared_allocate(scalar, [integer ::])
    call farspan_shared_allocate(z, [4_int16])
    if (farspan_node_image() == 1) then
      bytes = 1
      scalar = 2_16**100
      z = (1, 2)
    end if
    sync all
    call check(sum(bytes) == 16 .and. scalar == 2_16**100 .and. sum(z) == (4, 8), 'other types and ranks')
    call farspan_shared_deallocate(bytes)
    call farspan_shared_deallocate(scalar)
    call farspan_shared_deallocate(z)
  end subroutine

  subroutine files(path)
    character(*), intent(in) :: path
    integer, pointer, contiguous :: flat(:) => null(), table(:, :) => null()
    integer :: unit, i
    if (me == 1) then
      open (newunit=unit, file=path, access='stream', status='replace')
      write (unit) [(i, i = 0, 12)]
      close (unit)
    end if
    sync all
    call farspan_shared_map_file(flat, path//'   ')
    call farspan_shared_map_file(table, path, [3, -1], offset=4)
    call check(size(flat) == 13 .and. flat(13) == 12, 'a whole file')
    call check(all(shape(table) == [3, 4]) .and. table(1, 2) == 4, 'a shape after a header')
    call farspan_shared_broadcast(flat, 1, stat=status)
    call check(status > 0, 'a mapped file is not written')
    call farspan_shared_deallocate(flat)
    call farspan_shared_deallocate(table)
    call farspan_shared_map_file(table, path, [4, 4], stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'needs 64 bytes') > 0 .and. .not. associated(table), 'a short file')
    call farspan_shared_map_file(table, path, [3, -1], stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'not a multiple of 12') > 0, 'a ragged file')
    call farspan_shared_map_file(flat, 'no such file', stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'no such file') > 0, 'a missing file')
  end subroutine

  subroutine broadcast()
    real(8), pointer, contiguous :: x(:, :) => null()
    call farspan_shared_allocate(x, [1000, 3])
    if (me == n) x(:, 2) = 1.5d0
    call farspan_shared_broadcast(x(:, 2), n)
    call check(all(x(:, 2) == 1.5d0) .and. sum(x) == 1500, 'broadcast to every node')
    call farspan_shared_deallocate(x)
  end subroutine

  subroutine neighbours()
    integer, allocatable, target :: a(:, :)[:]
    integer, pointer :: p(:, :) => null(), row(:) => null()
    allocate (a(3, 4)[*], source=me)
    call farspan_coarray_pointer(p, a, next)
    call farspan_coarray_pointer(row, a(2, 4:1:-2), next)
    call check(associated(p) .eqv. farspan_node_index(next) == farspan_node_index(), 'associated only on this node')
    if (associated(p)) then
      call check(all(p == next), 'a read through the pointer')
      row = [-1, -2]
    end if
    sync all
    if (farspan_node_index(prev) == farspan_node_index()) call check(all(a(2, :) == [me, -2, me, -1]), 'a write')
  end subroutine

  subroutine bad_arguments()
    real, pointer :: x(:, :) => null()
    real, target :: ordinary(2, 2)
    type(team_type) :: team
    call farspan_shared_allocate(x, [2], stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'needs 2') > 0, 'a shape of another rank')
    call farspan_shared_allocate(x, [2, merge(-2, 2, me == n)], stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'negative') > 0, 'one image with a bad shape')
    call farspan_shared_allocate(x, [2, me], stat=status)
    call check(n == 1 .or. status > 0, 'images with different shapes')
    call farspan_shared_allocate(x, [2_int64**40, 2_int64**40], stat=status)
    call check(status > 0, 'a size that overflows')
    x => ordinary
    call farspan_shared_deallocate(x, stat=status)
    call check(status > 0 .and. associated(x), 'deallocating other memory')
    call farspan_coarray_pointer(x, ordinary, 1, stat=status)
    call check(status > 0, 'a pointer to what is no coarray')
    form team (me, team)
    change team (team)
      call farspan_shared_allocate(x, [2, 2], stat=status, errmsg=message)
      call check(status > 0 .and. index(message, 'CHANGE TEAM') > 0, 'within a team')
    end team
  end subroutine

  ! Prints the KiB that the images hold together, once each has read 256 MiB.
  subroutine memory()
    real, pointer, contiguous :: x(:, :) => null()
    integer :: unit, kib
    call farspan_shared_allocate(x, [8192, 8192])
    if (farspan_node_image() == 1) x = 1
    sync all
    call check(all(x == 1), 'every image reads it all')
    sync all
    open (newunit=unit, file='/proc/self/smaps_rollup', action='read')
    do while (message(1:4) /= 'Pss:')
      read (unit, '(a)') message
    end do
    read (message(5:), *) kib
    call co_sum(kib)
    if (me == 1) print '(i0)', kib
  end subroutine
end program
