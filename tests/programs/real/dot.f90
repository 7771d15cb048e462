module algebra
  implicit none
contains
  function dot(x, y) result(total)
    real(8), intent(in) :: x(:), y(:)
    real(8) :: total
    integer :: i
    total = 0
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
  end function
end module

program main
  use algebra
  implicit none
  real(8), allocatable :: x(:)
  allocate(x(50))
  x = 2
  print '(I0)', nint(dot(x, x))
end program
