! Trains a small neural network on generated pictures, in data-parallel fashion, and prints the memory that it took.
!
!     farspan run -n 8 train [shared|copies] [SAMPLES]
!
! Any image may draw any sample, so each needs the whole data set. `shared` holds it once on each node, and `copies`
! once on each image. The two differ only in how `x` is allocated.
program train
  use farspan
  implicit none
  integer, parameter :: pixels = 784, hidden = 32, classes = 10, batch = 128, steps = 150
  real, parameter :: rate = 0.3

  type network
    real :: w1(hidden, pixels), b1(hidden), w2(classes, hidden), b2(classes)
  end type

  type(network), save :: net, gradient
  real, pointer, contiguous :: x(:, :) => null()
  character(16) :: mode
  integer :: samples, step, correct, kib

  call read_arguments()
  if (mode == 'shared') then
    call farspan_shared_allocate(x, [pixels, samples])
    if (farspan_node_image() == 1) call generate(x)
    sync all
  else
    allocate (x(pixels, samples))
    call generate(x)
  end if

  call random_init(repeatable=.true., image_distinct=.true.)
  if (this_image() == 1) call initialise(net)
  call co_broadcast(net, 1)
  do step = 1, steps
    call learn()
  end do

  correct = count_correct()
  call co_sum(correct)
  kib = proportional_memory()
  call co_sum(kib)
  if (this_image() == 1) print '(a,1x,i0,a,f5.3,a,i0,a)', trim(mode), num_images(), ' images: accuracy ', &
    real(correct)/(samples - training_samples()), ', memory ', kib/1024, ' MiB'

  if (mode == 'shared') then
    call farspan_shared_deallocate(x)
  else
    deallocate (x)
  end if

contains

  subroutine read_arguments()
    character(16) :: text
    integer :: status
    mode = 'shared'
    text = '60000'
    if (command_argument_count() >= 1) call get_command_argument(1, mode)
    if (command_argument_count() >= 2) call get_command_argument(2, text)
    read (text, *, iostat=status) samples
    if (status /= 0) samples = 0
    if (samples < 100 .or. (mode /= 'shared' .and. mode /= 'copies')) &
      error stop 'usage: train [shared|copies] [SAMPLES, at least 100]'
  end subroutine

  ! The last tenth is kept for testing.
  integer function training_samples()
    training_samples = samples - samples/10
  end function

  pure integer function class_of(sample)
    integer, intent(in) :: sample
    class_of = modulo(sample, classes) + 1
  end function

  ! Each class is a faint pattern under noise. Whichever image does this gets the same data.
  subroutine generate(pictures)
    real, intent(out) :: pictures(:, :)
    real :: patterns(pixels, classes)
    integer :: i
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(patterns)
    do i = 1, size(pictures, 2)
      call random_number(pictures(:, i))
      pictures(:, i) = pictures(:, i) - 0.5 + 0.2*(patterns(:, class_of(i)) - 0.5)
    end do
  end subroutine

  subroutine initialise(fresh)
    type(network), intent(out) :: fresh
    call random_number(fresh%w1)
    call random_number(fresh%w2)
    fresh%w1 = (fresh%w1 - 0.5)*sqrt(12.0/pixels)
    fresh%w2 = (fresh%w2 - 0.5)*sqrt(12.0/hidden)
    fresh%b1 = 0
    fresh%b2 = 0
  end subroutine

  subroutine forward(picture, activity, belief)
    real, intent(in) :: picture(pixels)
    real, intent(out) :: activity(hidden), belief(classes)
    activity = tanh(matmul(net%w1, picture) + net%b1)
    belief = matmul(net%w2, activity) + net%b2
    belief = exp(belief - maxval(belief))
    belief = belief/sum(belief)
  end subroutine

  ! Adds the gradient of one sample's cross-entropy.
  subroutine backward(sample)
    integer, intent(in) :: sample
    real :: activity(hidden), error(classes), blame(hidden)
    integer :: i
    call forward(x(:, sample), activity, error)
    error(class_of(sample)) = error(class_of(sample)) - 1
    blame = matmul(error, net%w2)*(1 - activity**2)
    gradient%b2 = gradient%b2 + error
    gradient%b1 = gradient%b1 + blame
    do i = 1, hidden
      gradient%w2(:, i) = gradient%w2(:, i) + error*activity(i)
    end do
    do i = 1, pixels
      gradient%w1(:, i) = gradient%w1(:, i) + blame*x(i, sample)
    end do
  end subroutine

  ! The images share a batch. co_sum gives each the same bits, so their networks stay equal.
  subroutine learn()
    real :: draw
    integer :: i
    gradient = network(0, 0, 0, 0)
    do i = this_image(), batch, num_images()
      call random_number(draw)
      call backward(min(1 + int(draw*training_samples()), training_samples()))
    end do
    call co_sum(gradient%w1)
    call co_sum(gradient%b1)
    call co_sum(gradient%w2)
    call co_sum(gradient%b2)
    net%w1 = net%w1 - rate/batch*gradient%w1
    net%b1 = net%b1 - rate/batch*gradient%b1
    net%w2 = net%w2 - rate/batch*gradient%w2
    net%b2 = net%b2 - rate/batch*gradient%b2
  end subroutine

  integer function count_correct()
    real :: activity(hidden), belief(classes)
    integer :: i
    count_correct = 0
    do i = training_samples() + this_image(), samples, num_images()
      call forward(x(:, i), activity, belief)
      if (maxloc(belief, 1) == class_of(i)) count_correct = count_correct + 1
    end do
  end function

  ! In KiB. Linux divides each shared page among the processes that map it, so the images' figures add up.
  integer function proportional_memory()
    character(100) :: line
    integer :: unit
    open (newunit=unit, file='/proc/self/smaps_rollup', action='read')
    line = ''
    do while (line(1:4) /= 'Pss:')
      read (unit, '(a)') line
    end do
    close (unit)
    read (line(5:), *) proportional_memory
  end function

end program
