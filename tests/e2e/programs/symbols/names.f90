module heat_flow
contains
  subroutine relax(x)
    real, intent(inout) :: x
    x = x * 0.5
  end subroutine
end module

program main
  use heat_flow
  real :: x = 1
  call relax(x)
  print *, x
end program
