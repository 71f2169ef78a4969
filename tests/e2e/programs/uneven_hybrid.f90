! Two threads a rank share one region, which two callers reach. In it the second thread does a third
! of the work of the first, and rank 1 does twice the work of rank 0.
module hybrid
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  interface
    subroutine clock_gettime(clock, now) bind(c)
      import
      integer(c_int), value :: clock
      integer(c_long) :: now(2)
    end subroutine
  end interface
contains
  real(8) function thread_seconds()
    integer(c_long) :: now(2)
    call clock_gettime(3, now)
    thread_seconds = now(1) + now(2) * 1d-9
  end function

  subroutine region(seconds)
    real(8), intent(in) :: seconds
    real(8) :: until
    integer, volatile :: sink
    integer :: i
    !$omp parallel num_threads(2) private(until, i, sink)
    until = thread_seconds() + seconds / (1 + 2 * omp_get_thread_num())
    do while (thread_seconds() < until)
      do i = 1, 500000
        sink = i
      end do
    end do
    !$omp end parallel
  end subroutine

  subroutine first(seconds)
    real(8), intent(in) :: seconds
    call region(seconds)
  end subroutine

  subroutine second(seconds)
    real(8), intent(in) :: seconds
    call region(seconds)
  end subroutine
end module

program uneven
  use hybrid
  implicit none
  include 'mpif.h'
  integer :: rank, status
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call first(0.15d0 * (rank + 1))
  call second(0.15d0 * (rank + 1))
  call mpi_barrier(mpi_comm_world, status)
  call mpi_finalize(status)
end program
