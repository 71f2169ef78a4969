module solver
  implicit none
contains
  subroutine relax(grid)
    real, intent(inout) :: grid(:)
    integer :: i
    do i = 2, size(grid)
      grid(i) = blend(grid(i - 1), grid(i))
    end do
  contains
    real function blend(left, right)
      real, intent(in) :: left, right
      blend = sqrt(left * left + right)
    end function
  end subroutine
end module

program heat
  use solver
  implicit none
  real :: grid(100)
  call random_number(grid)
  call relax(grid)
  print *, grid(100)
end program
