! Teams: forming, nesting, and allocation within them.
#include "checks.inc"
program teams
  use checks
  implicit none
  type(team_type) :: half, single, whole
  integer, save :: label[*]
  integer, allocatable :: inside(:)[:], outside(:)[:]
  integer :: parity, members, total, round
  call begin()
  label = me
  parity = 2 - modulo(me, 2)
  members = (n + 2 - parity)/2
  call check(team_number() == -1, 'the initial team')
  do round = 1, 3
    form team (parity, half)
    sync team (half)
    change team (half)
      call check(team_number() == parity .and. num_images() == members .and. this_image() == (me + 1)/2, 'inquiries')
      call check(label[members] == parity + 2*(members - 1), 'an image selector counts within the team')
      total = 1
      call co_sum(total)
      call check(total == members, 'a collective within the team')
      allocate (inside(1000*parity)[*])
      inside(1000*parity)[modulo(this_image(), members) + 1] = parity
      sync images (*)
      call check(inside(1000*parity) == parity, 'allocation within the team')
      form team (this_image(), single)
      change team (single)
        call check(num_images() == 1 .and. label[1] == me .and. team_number(half) == parity, 'a nested team')
        sync team (half)
      end team
      if (round == 1) deallocate (inside)
    end team
    call check(.not. allocated(inside), 'end team deallocates')
    call check(this_image() == me .and. num_images() == n, 'end team returns')
  end do
  allocate (outside(10)[*])
  outside(3)[next] = me
  sync all
  call check(outside(3) == prev, 'the heap is symmetric after teams allocated apart')

  form team (1, whole)
  change team (whole)
    form team (parity, half)
    change team (half)
      outside(4)[next, team=whole] = me
    end team
  end team
  call check(outside(4) == prev, 'team= in a put')
#if __GNUC__ >= 16
  call newer_statements()
#endif
  call finish()
#if __GNUC__ >= 16
contains
  subroutine newer_statements()
    type(team_type) :: reversed, other
    character(80), volatile :: message ! Or the optimiser takes FORM TEAM to leave them alone.
    integer, volatile :: status
    form team (7, reversed, new_index=n + 1 - me, stat=status)
    change team (reversed, stat=status)
      call check(status == 0 .and. this_image() == n + 1 - me .and. label[1] == n, 'new_index=')
      other = get_team(parent_team)
      call check(this_image(other) == me .and. label[1, team=other] == 1, 'get_team and team= in a get')
    end team (stat=status)
    form team (parity, half)
    change team (half)
      call check(label[1, team_number=1] == 1 .and. label[n, team_number=-1] == n, 'team_number=')
    end team
    form team (1, other, new_index=n + 1, stat=status, errmsg=message)
    call check(status > 0 .and. index(message, 'new_index') > 0, 'a bad new_index=')
  end subroutine
#endif
end program
