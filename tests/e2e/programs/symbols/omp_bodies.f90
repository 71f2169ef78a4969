! A parallel loop in a module procedure, in an external one, and in the main program.
module solver
contains
  subroutine relax(x)
    real(8) :: x
    !$omp parallel do reduction(+:x)
    do i = 1, 20000000
      x = x + sqrt(x + i) ! hot
    end do
  end subroutine
end module

subroutine smooth(x)
  real(8) :: x
  !$omp parallel do reduction(+:x)
  do i = 1, 10000000
    x = x + sqrt(x + 2 * i)
  end do
end subroutine

program heat
  use solver
  real(8) :: x = 1
  call relax(x)
  call smooth(x)
  !$omp parallel do reduction(+:x)
  do i = 1, 10000000
    x = x + sqrt(x + 3 * i)
  end do
  print *, x
end
