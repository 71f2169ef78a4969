! Regions for Fortran: the calls of region.h, which describes them.
!
! Module files differ from compiler to compiler, so compile this file with the program:
!     gfortran sonde_region.f90 sim.f90 -lsonde
! Trailing blanks are no part of a name. Every status is optional, and 0 for success.
module sonde_region
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: sonde_region_begin, sonde_region_end, sonde_region_set_events, sonde_region_read
  public :: sonde_region_write, sonde_region_set_marks, sonde_region_last_error
  public :: sonde_pause, sonde_resume

  integer, parameter, public :: SONDE_REGION_OK = 0, SONDE_REGION_BAD_NAME = 1, &
    SONDE_REGION_OUT_OF_ORDER = 2, SONDE_REGION_UNAVAILABLE = 3, SONDE_REGION_PAST_LIMIT = 4, &
    SONDE_REGION_FAILED = 5

  interface
    integer(c_int) function c_begin(name) bind(c, name="sonde_region_begin")
      import :: c_int, c_char
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_end(name) bind(c, name="sonde_region_end")
      import :: c_int, c_char
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_set_events(events) bind(c, name="sonde_region_set_events")
      import :: c_int, c_char
      character(kind=c_char), intent(in) :: events(*)
    end function

    integer(c_int) function c_read(name, event, amount) bind(c, name="sonde_region_read")
      import :: c_int, c_char, c_double
      character(kind=c_char), intent(in) :: name(*), event(*)
      real(c_double), intent(out) :: amount
    end function

    integer(c_int) function c_write(path) bind(c, name="sonde_region_write")
      import :: c_int, c_char
      character(kind=c_char), intent(in) :: path(*)
    end function

    subroutine c_set_marks(on) bind(c, name="sonde_region_set_marks")
      import :: c_int
      integer(c_int), value :: on
    end subroutine

    integer(c_int) function c_pause() bind(c, name="sonde_pause")
      import :: c_int
    end function

    integer(c_int) function c_resume() bind(c, name="sonde_resume")
      import :: c_int
    end function

    type(c_ptr) function c_last_error() bind(c, name="sonde_region_last_error")
      import :: c_ptr
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import :: c_size_t, c_ptr
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine give(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) status = outcome
  end subroutine

  subroutine sonde_region_begin(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status
    call give(c_begin(trim(name) // c_null_char), status)
  end subroutine

  subroutine sonde_region_end(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status
    call give(c_end(trim(name) // c_null_char), status)
  end subroutine

  subroutine sonde_region_set_events(events, status)
    character(*), intent(in) :: events
    integer, intent(out), optional :: status
    call give(c_set_events(trim(events) // c_null_char), status)
  end subroutine

  subroutine sonde_region_read(name, event, amount, status)
    character(*), intent(in) :: name, event
    real(c_double), intent(out) :: amount
    integer, intent(out), optional :: status
    call give(c_read(trim(name) // c_null_char, trim(event) // c_null_char, amount), status)
  end subroutine

  ! A blank path is the usual place.
  subroutine sonde_region_write(path, status)
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call give(c_write(trim(path) // c_null_char), status)
  end subroutine

  subroutine sonde_region_set_marks(on)
    logical, intent(in) :: on
    call c_set_marks(merge(1_c_int, 0_c_int, on))
  end subroutine

  subroutine sonde_pause(status)
    integer, intent(out), optional :: status
    call give(c_pause(), status)
  end subroutine

  subroutine sonde_resume(status)
    integer, intent(out), optional :: status
    call give(c_resume(), status)
  end subroutine

  function sonde_region_last_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: message
    message = c_last_error()
    call c_f_pointer(message, letters, [c_strlen(message)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function
end module
