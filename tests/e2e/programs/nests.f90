! The first nest can be vectorised. In the second, each turn needs the one before.
subroutine smooth(a, b, n)
  integer :: n, i, j
  real(8) :: a(n, n), b(n, n)
  !$omp parallel do private(i)
  do j = 1, n
    do i = 2, n - 1
      b(i, j) = 0.3d0 * (a(i - 1, j) + a(i + 1, j))
    end do
  end do
  !$omp parallel do private(i)
  do j = 1, n
    do i = 2, n
      a(i, j) = 0.7d0 * a(i - 1, j) + b(i, j)
    end do
  end do
end subroutine

program nests
end program
