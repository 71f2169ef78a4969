! Regions from Fortran, in two OpenMP threads.
program regions
  use sonde_region
  implicit none
  character(20) :: padded = "sweep"
  double precision :: entries
  integer :: i, status

  call sonde_region_set_events("task-clock ", status)
  if (status /= SONDE_REGION_OK) error stop 1
  call sonde_region_set_marks(.true.)
  call sonde_pause()
  call sonde_resume()
  !$omp parallel do num_threads(2) schedule(static)
  do i = 1, 10
    call sonde_region_begin(padded)
    call sonde_region_end("sweep")
  end do
  call sonde_region_read(padded, "entries", entries)
  call sonde_region_end("sweep", status)
  if (status /= SONDE_REGION_OUT_OF_ORDER) error stop 2
  print '(i0, 1x, a)', nint(entries), sonde_region_last_error()
  call sonde_region_write("fortran.sonde")
end program
