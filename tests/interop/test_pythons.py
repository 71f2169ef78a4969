"""Every version of Python that we read, as conda-forge builds it."""

import pytest
from harness import BUILD
from python_cases import PythonCases

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]


class TestCondaForge(PythonCases):
    @pytest.fixture(params=VERSIONS)
    def python(self, request):
        return BUILD / "interop" / "pythons" / request.param / "bin" / "python3"
