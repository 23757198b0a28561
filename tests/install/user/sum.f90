program total
  use farspan
  implicit none
  integer :: mine
  mine = farspan_node_image()
  call co_sum(mine)
  if (this_image() == 1) print '(i0)', mine
end program
