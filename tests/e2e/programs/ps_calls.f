c     Uses libpshwpc from fixed-form Fortran.
      program calls
      implicit none
      include 'fperfsuite.h'
      integer ierr, i, n
      integer*8 values(8)
      character*40 prefix
      double precision total
      call PSF_hwpc_start(ierr)
      if (ierr .ne. PS_NOT_INITIALIZED) stop 1
      call PSF_hwpc_init(ierr)
      if (ierr .ne. PS_SUCCESS) stop 2
      call PSF_hwpc_start(ierr)
      total = 0
      do 10 i = 1, 30000000
         total = total + sqrt(dble(i))
   10 continue
      call PSF_hwpc_suspend(ierr)
      call PSF_hwpc_numevents(n, ierr)
      call PSF_hwpc_read(values, ierr)
      if (ierr .eq. PS_SUCCESS) print *, n, values(1)
      prefix = 'padded'
      call PSF_hwpc_stop(prefix, ierr)
      if (ierr .ne. PS_SUCCESS .or. total .le. 0) stop 3
      call PSF_hwpc_shutdown(ierr)
      call PSF_perror(ierr, 'done')
      end
