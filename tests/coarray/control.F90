! Image control statements, atomic subroutines and RANDOM_INIT.
#include "checks.inc"
program control
  use checks
  implicit none
  integer, save :: cell[*]
  integer :: status
  character(60) :: message
  call begin()
  call synchronisation()
  call events()
  call locks()
  call atomics()
  call random_numbers()
  call failed_allocation()
  call finish()
contains
  subroutine synchronisation()
    integer :: round
    do round = 1, 20
      if (me == 1) cell = round
      if (me > 1) sync images (prev)
      if (me < n) cell[next] = cell + 1
      if (me < n) sync images (next)
      call check(cell == round + me - 1, 'sync images orders a chain of puts')
      sync images (*)
    end do
    message = 'untouched'
    sync all (stat=status, errmsg=message)
    call check(status == 0 .and. message == 'untouched', 'sync all leaves errmsg= alone')
    sync memory (stat=status)
    call check(status == 0, 'sync memory')
    sync images ([me, me], stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'named twice') > 0, 'a repeated image')
    sync images (n + 1, stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'image index') > 0, 'a bad image')
  end subroutine

  subroutine events()
    type(event_type), save :: ready[*]
    type(event_type), allocatable :: posts(:)[:]
    integer :: round, count
    do round = 1, 20
      cell[next] = round
      event post (ready[next])
      event wait (ready)
      call check(cell == round, 'a post follows earlier puts')
      sync all
    end do
    allocate (posts(2)[*])
    do round = 1, 3
      event post (posts(2)[1], stat=status)
    end do
    if (me == 1) event wait (posts(2), until_count=2*n)
    sync all
    call event_query(posts(2), count)
    call check(status == 0 .and. count == merge(n, 0, me == 1), 'a wait takes only its count')
    call event_query(posts(1), count)
    call check(count == 0, 'events count apart')
  end subroutine

  subroutine locks()
    type(lock_type), allocatable :: doors(:)[:]
    logical :: got
    integer :: round, count
    allocate (doors(2)[*])
    cell = 0
    sync all
    do round = 1, 20
      lock (doors(2)[n])
      count = cell[1]
      cell[1] = count + 1
      unlock (doors(2)[n])
    end do
    sync all
    do round = 1, 20
      critical
        count = cell[1]
        cell[1] = count + 1
      end critical
    end do
    lock (doors(1), acquired_lock=got)
    call check(got, 'a free lock is acquired')
    sync all
    call check(cell[1] == 40*n, 'locks and critical exclude')
    lock (doors(1), stat=status, errmsg=message)
    call check(status == stat_locked .and. index(message, 'already holds') > 0, 'stat_locked')
    if (n > 1) then
      lock (doors(1)[next], acquired_lock=got)
      unlock (doors(1)[next], stat=status)
      call check(.not. got .and. status == stat_locked_other_image, 'stat_locked_other_image')
    end if
    unlock (doors(2), stat=status, errmsg=message)
    call check(status == stat_unlocked .and. index(message, 'not locked') > 0, 'stat_unlocked')
    sync all
    unlock (doors(1))
  end subroutine

  subroutine atomics()
    integer(atomic_int_kind), save :: word(4)[*] = [0, 0, -1, 0]
    logical(atomic_logical_kind), save :: flag[*] = .false.
    integer(atomic_int_kind) :: old, seen(4)
    logical(atomic_logical_kind) :: raised
    integer :: i
    call atomic_fetch_add(word(1)[n], 1, old)
    call co_sum(old)
    call check(old == n*(n - 1)/2, 'each fetch sees another count')
    call atomic_or(word(2)[n], ishft(1, me))
    call atomic_and(word(3)[n], not(ishft(1, me)))
    call atomic_xor(word(2)[n], 1)
    call atomic_cas(word(4)[n], old, 0, me)
    old = merge(1, 0, old == 0)
    call co_sum(old)
    do i = 1, 4
      call atomic_ref(seen(i), word(i)[n], stat=status)
    end do
    call check(old == 1 .and. status == 0, 'one compare-and-swap wins')
    call check(all(seen(1:3) == [n, 2**(n + 1) - 2 + modulo(n, 2), not(2**(n + 1) - 2)]), 'bitwise atomics')
    cell[next] = -me
    sync memory
    call atomic_define(flag[next], .true.)
    raised = .false.
    do while (.not. raised)
      call atomic_ref(raised, flag)
    end do
    sync memory
    call check(cell == -prev, 'sync memory orders a put before a flag')
  end subroutine

  subroutine random_numbers()
    real(8) :: first, second, low, high
    integer :: i
    do i = 0, 3
      call random_init(btest(i, 0), btest(i, 1))
      call random_number(first)
      call random_init(btest(i, 0), btest(i, 1))
      call random_number(second)
      call check((first == second) .eqv. btest(i, 0), 'repeatable=')
      low = second
      high = second
      call co_min(low)
      call co_max(high)
      call check(n == 1 .or. ((low /= high) .eqv. btest(i, 1)), 'image_distinct=')
    end do
  end subroutine

  subroutine failed_allocation()
    real, allocatable :: a(:)[:]
    message = ''
    allocate (a(2_int64**45)[*], stat=status, errmsg=message)
    call check(status > 0 .and. message /= '' .and. .not. allocated(a), 'too large an allocation')
    allocate (a(0)[*], stat=status)
    call check(status == 0 .and. allocated(a), 'an empty allocation')
  end subroutine
end program
