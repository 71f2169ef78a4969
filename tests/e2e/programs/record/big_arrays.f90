! A routine with megabytes of local arrays above the hot loop.
module solver
  implicit none
contains
  subroutine spin(total)
    real(8), intent(inout) :: total
    real(8) :: began, now
    integer :: i
    call cpu_time(began)
    now = began
    do while (now < began + 0.8d0)
      do i = 1, 500000
        total = total * 0.5d0 + 1
      end do
      call cpu_time(now)
    end do
  end subroutine

  subroutine assemble(n)
    integer, intent(in) :: n
    real(8), volatile :: work(300000)
    work(n) = n
    call spin(work(n))
    print *, work(n)
  end subroutine
end module

program big_arrays
  use solver
  call assemble(command_argument_count() + 1)
end program
