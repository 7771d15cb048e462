! Arrays of a derived type, in each kind of storage.
module bodies
  implicit none
  type body
    real(8) :: position
    character(len=100) :: name
    real(8) :: mass
  end type
  type(body) :: fixed(100)
  type(body), allocatable :: shared(:, :)
contains
  real(8) function weigh(all)
    type(body), intent(in) :: all(:)
    weigh = sum(all%mass) + sum(fixed%mass) + sum(shared%position)
  end function
end module

program main
  use bodies
  implicit none
  type(body), allocatable :: local(:)
  allocate(local(20), shared(10, 30))
  local%mass = 1
  shared%position = 1
  print *, weigh(local)
end program
