! Coindexed assignment does what the same assignment does on one image.
#include "checks.inc"
program transfers
  use checks
  implicit none
  call begin()
  call scalars()
  call sections()
  call random_sections()
  call vectors()
  call overlap()
  call numbers()
  call characters()
  call plain_derived_types()
  call moved_and_dummy_coarrays()
  call large_arrays()
  call finish()
contains
  pure function grid(image)
    integer, intent(in) :: image
    integer :: grid(0:6, -2:3, 4), i
    grid = reshape([(1000*image + i, i = 1, size(grid))], shape(grid))
  end function

  subroutine scalars()
    integer, save :: a[*], b(2)[2, 0:*]
    complex(8), save :: z[*]
    integer :: i, status
    a = me
    b = me
    sync all
    call check(a[next] == next, 'scalar get')
    status = -1
    i = a[next, stat=status]
    call check(status == 0 .and. i == next, 'stat= of a get')
    call check(b(2)[modulo(next - 1, 2) + 1, (next - 1)/2] == next, 'two codimensions')
    sync all
    do i = 1, 20
      a[next] = i
      a[next] = -i
      call check(a[next] == -i, 'an image sees its own puts in order')
    end do
    z[next] = cmplx(me, -me, 8)
    sync all
    call check(a == -20, 'scalar put')
    call check(z[me] == cmplx(prev, -prev, 8), 'scalar complex')
  end subroutine

  subroutine sections()
    integer, allocatable :: a(:, :, :)[:], got(:, :)
    integer :: theirs(0:6, -2:3, 4), want(0:6, -2:3, 4), row(12), top
    allocate (a(0:6, -2:3, 4)[*])
    a = grid(me)
    theirs = grid(next)
    sync all
    call check(all(a(:, :, :)[next] == theirs), 'whole array')
    got = a(5:1:-2, 0, :)[next]
    call check(all(shape(got) == [3, 4]) .and. all(got == theirs(5:1:-2, 0, :)), 'get that allocates')
    got = a(2, :, 2:3)[next]
    call check(all(shape(got) == [6, 2]) .and. all(got == theirs(2, :, 2:3)), 'get that reallocates')
    row = 0
    top = 6
    row(12:2:-2) = a(3, :, 1)[next]
    call check(all(row(12:2:-2) == theirs(3, :, 1)) .and. all(row(::2) == 0), 'get into a section')
    sync all
    row = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    want = grid(me)
    a(top:0:-3, 1, 2)[next] = row(2:6:2)
    want(6:0:-3, 1, 2) = row(2:6:2)
    a(1:2, -2:2:2, 3:4)[next] = -7
    want(1:2, -2:2:2, 3:4) = -7
    a(top:2, 1, 1)[next] = row(5:4)
    sync all
    call check(all(a == want), 'puts of sections, a scalar and nothing')
  end subroutine

  ! Every image draws the same triplets.
  subroutine random_sections()
    integer, allocatable :: a(:, :, :)[:], b(:, :, :)[:]
    integer :: want(0:6, -2:3, 4), source(0:6, -2:3, 4), f(3), l(3), s(3), round, d
    real :: u(3, 3)
    allocate (a(0:6, -2:3, 4)[*], b(0:6, -2:3, 4)[*])
    call random_init(repeatable=.true., image_distinct=.false.)
    a = grid(me)
    source = grid(modulo(prev - 2, n) + 1)
    do round = 1, 25
      call random_number(u)
      do d = 1, 3
        f(d) = lbound(want, d) + int(u(1, d)*size(want, d))
        l(d) = lbound(want, d) + int(u(2, d)*size(want, d))
        s(d) = sign(1 + int(u(3, d)*2.5), l(d) - f(d))
      end do
      b = 0
      want = 0
      sync all
      associate (i => f(1), j => l(1), k => s(1), p => f(2), q => l(2), r => s(2), x => f(3), y => l(3), z => s(3))
        call copy(a, b, i, j, k, p, q, r, x, y, z)
        want(i:j:k, p:q:r, x:y:z) = source(i:j:k, p:q:r, x:y:z)
      end associate
      sync all
      call check(all(b == want), 'remote-to-remote copy of a random section')
    end do
  end subroutine

  subroutine copy(a, b, i, j, k, p, q, r, x, y, z)
    integer, allocatable :: a(:, :, :)[:], b(:, :, :)[:]
    integer, intent(in) :: i, j, k, p, q, r, x, y, z
    b(i:j:k, p:q:r, x:y:z)[next] = a(i:j:k, p:q:r, x:y:z)[prev]
  end subroutine

  subroutine vectors()
    integer, allocatable :: a(:, :, :)[:], rows(:)
    integer :: theirs(0:6, -2:3, 4), want(0:6, -2:3, 4), got(3, 2), line(3), round
    integer(int8) :: planes(2)
    allocate (a(0:6, -2:3, 4)[*])
    a = grid(me)
    theirs = grid(next)
    want = grid(me)
    planes = [4_int8, 2_int8]
    sync all
    do round = 0, 2
      rows = [5, round, 3]
      got = a(rows, 1, planes)[next]
      call check(all(got == theirs(rows, 1, planes)), 'get with two vector subscripts')
      got = a(6:2:-2, -1, planes)[next]
      call check(all(got == theirs(6:2:-2, -1, planes)), 'get with a triplet and a vector')
    end do
    sync all
    do round = 0, 2
      rows = [6, round, 4]
      line = [1, 2, 3] - 10*round
      a(rows, round, 3)[next] = line
      want(rows, round, 3) = line
    end do
    sync all
    call check(all(a == want), 'put with a vector subscript')
  end subroutine

  subroutine overlap()
    integer, save :: a(200)[*]
    integer :: want(200), i
    want = [(i, i = 1, 200)]
    a = want
    a(2:200)[me] = a(1:199)
    want(2:200) = want(1:199)
    a(1:199:2) = a(199:1:-2)[me]
    want(1:199:2) = want(199:1:-2)
    call check(all(a == want), 'overlap on this image')
    sync all
    a(3:200)[next] = a(198:1:-1)[next]
    want(3:200) = want(198:1:-1)
    sync all
    call check(all(a == want), 'overlap on another image')
  end subroutine

  subroutine numbers()
    integer(int8), save :: i1(3)[*]
    integer(16), save :: i16(3)[*]
    real, save :: r4(3)[*]
    real(real128), save :: r16(3)[*]
    complex(8), save :: c8(3)[*]
    logical(1), save :: l1(2)[*]
    real(8) :: d(3)
    complex :: c(3)
    integer(int64) :: k(3)
    logical :: l(2)
    d = [-1.75d0, 2.5d0, 100d0]
    c = [(1, 2), (3, 4), (-5, 6)]
    k = [2_int64**62 + 1, -3_int64, 0_int64]
    l = [.true., .false.]
    i1(:)[next] = d
    i16(:)[next] = k
    r4(:)[next] = c
    r16(:)[next] = k
    c8(:)[next] = d
    l1(:)[next] = l
    sync all
    call check(all(i1 == [-1, 2, 100]) .and. all(i16 == k), 'conversion to integers')
    call check(all(r4 == [1, 3, -5]) .and. all(r16 == real(k, real128)), 'conversion to reals')
    call check(all(c8 == cmplx(d, 0, 8)) .and. logical(l1(1) .and. .not. l1(2)), 'conversion to complex and logical')
    c = c8(3:1:-1)[next]
    d(1) = i1(3)[next]
    call check(all(c == [100.0, 2.5, -1.75]) .and. d(1) == 100, 'conversion in a get')
    sync all
    r4(:)[next] = i1(:)[prev]
    sync all
    call check(all(r4 == [-1, 2, 100]), 'conversion between two other images')
  end subroutine

  subroutine characters()
    character(5), save :: word[*], words(3)[*]
    character(4, 4), save :: wide(2)[*]
    character(8) :: long, longs(3)
    character(2) :: short
    long = 'abcdefgh'
    longs = ['one     ', 'two     ', 'thirteen']
    short = 'xy'
    word[next] = long
    words(:)[next] = longs
    wide(1)[next] = short
    sync all
    call check(word == 'abcde' .and. all(words == ['one  ', 'two  ', 'thirt']), 'truncation')
    call check(wide(1) == 4_'xy  ', 'padding and a wider kind')
    long = word[next]
    short = words(3)[next]
    longs = words(3:1:-1)[next]
    call check(long == 'abcde' .and. short == 'th' .and. longs(1) == 'thirt' .and. longs(3) == 'one', 'character gets')
  end subroutine

  subroutine plain_derived_types()
    type particle
      integer :: id
      real(8) :: x(3)
    end type
    type(particle), allocatable :: p(:)[:]
    type(particle) :: q(2)
    real(8) :: x(2)
    integer :: i
    allocate (p(4)[*])
    p = [(particle(10*me + i, [i, me, 0]), i = 1, 4)]
    sync all
    q = p(4:1:-3)[next]
    x = p(2)[next]%x(1:2)
    call check(all(q%id == 10*next + [4, 1]) .and. all(x == [2, next]), 'get of a derived type')
    sync all
    p(3)[next] = q(1)
    p(1)[next]%x(3) = 0.5d0
    sync all
    call check(p(3)%id == 10*me + 4 .and. p(1)%x(3) == 0.5d0, 'put of a derived type')
  end subroutine

  subroutine moved_and_dummy_coarrays()
    integer, allocatable :: a(:)[:], b(:)[:], got(:)
    integer :: i
    allocate (a(-2:7)[*])
    a = [(100*me + i, i = -2, 7)]
    call move_alloc(a, b)
    allocate (a(50:60)[*])
    got = b(0:2)[next]
    call check(all(got == 100*next + [0, 1, 2]), 'bounds after move_alloc')
    call use_dummy(b(1:7:2))
    sync all
    call check(b(5) == -prev, 'a put through a dummy coarray')
  end subroutine

  subroutine use_dummy(d)
    integer :: d(:)[*]
#if __GNUC__ < 15
    call check(d(2)[next] == 100*next + 3, 'a get through a dummy coarray')
#endif
    d(3)[next] = -me
  end subroutine

  subroutine large_arrays()
    real(8), allocatable :: a(:)[:], mine(:), got(:)
    integer :: i
    allocate (a(300000)[*], mine(300000))
    do i = 1, size(a)
      mine(i) = i + me
    end do
    a(:)[next] = mine
    sync all
    got = a(:)[next]
    call check(all(got == mine) .and. a(size(a)) == size(a) + prev, 'large put and get')
  end subroutine
end program
