! Procedures in a module, in a submodule, within another, and outside any. Each multiplies its own
! number of times.
module Solver
  real(8), volatile :: x = 1
  interface
    module subroutine smooth()
    end subroutine
  end interface
contains
  subroutine Relax()
    x = x * 1.001d0
    call inner()
  contains
    subroutine inner()
      do i = 1, 2
        x = x * 1.002d0
      end do
    end subroutine
  end subroutine
  subroutine Exported() bind(c, name="c_entry")
    do i = 1, 16
      x = x * 1.006d0
    end do
  end subroutine
end module

submodule (solver) default
contains
  module subroutine smooth()
    x = x * 1.005d0
    call helper()
  end subroutine
  subroutine helper()
    do i = 1, 4
      x = x * 1.003d0
    end do
  end subroutine
end submodule

subroutine outside()
  use solver
  do i = 1, 8
    x = x * 1.004d0
  end do
end subroutine

program steps
  use solver
  call relax()
  call smooth()
  call outside()
  call exported()
end
