! // clang-format off
! The status codes of the PSF_ subroutines, in fixed and free form.
! These take the arguments of their C functions, and then an integer
! for the status. Counts and ticks are integer*8.
      integer PS_SUCCESS, PS_FAILURE, PS_NO_MEMORY, PS_INVALID_ARGUMENT
      integer PS_NOT_INITIALIZED, PS_ALREADY_INITIALIZED
      integer PS_NOT_STARTED, PS_ALREADY_STARTED
      integer PS_BAD_CONFIG, PS_UNAVAILABLE, PS_CANNOT_WRITE
      parameter (PS_SUCCESS = 0, PS_FAILURE = 1, PS_NO_MEMORY = 2)
      parameter (PS_INVALID_ARGUMENT = 3)
      parameter (PS_NOT_INITIALIZED = 4, PS_ALREADY_INITIALIZED = 5)
      parameter (PS_NOT_STARTED = 6, PS_ALREADY_STARTED = 7)
      parameter (PS_BAD_CONFIG = 8, PS_UNAVAILABLE = 9)
      parameter (PS_CANNOT_WRITE = 10)
