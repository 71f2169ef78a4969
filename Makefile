# A thin front for CMake. `make` builds, `make demo` shows Sonde at work, `make test` tests it.
BUILD ?= build
SANITIZE ?= OFF
WERROR ?= OFF
JOBS ?= $(shell nproc)
# Debian's Python packages are installed for this one, whatever comes first on PATH.
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-print-directory
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
export SONDE_BUILD = $(abspath $(BUILD))

.PHONY: all everything configure setup demo test test-interop check-unit check-e2e bench clean
.NOTPARALLEL:

all: configure
	@$(COMPILE)

# Also the programs of the tests and benchmarks.
everything: configure
	@$(COMPILE) --target all unit-tests fuzzers bench-programs

configure:
	@cmake -S . -B $(BUILD) --log-level=WARNING -DSONDE_SANITIZE=$(SANITIZE) -DSONDE_WERROR=$(WERROR)

setup:
	@scripts/install-packages build

demo: setup all
	@examples/demo $(BUILD)

test:
	@scripts/install-packages build test
	@$(MAKE) check-unit check-e2e

# ONLY=test_NAME runs one program.
check-unit: configure
	@$(COMPILE) --target $(or $(ONLY),unit-tests)
	cd $(BUILD) && ctest --output-on-failure $(if $(ONLY),-R '^$(ONLY)$$')

# ARGS go to pytest.
check-e2e: all
	$(PYTHON) -m pytest $(ARGS)

# Our exports in consumers that Debian lacks, from npm and conda-forge.
test-interop: all
	@scripts/install-interop $(BUILD)
	$(PYTHON) -m pytest tests/interop $(ARGS)

# ARGS names the suites to run.
bench:
	@scripts/install-packages build test bench
	@$(MAKE) all
	@$(COMPILE) --target bench-programs
	$(PYTHON) bench/run.py $(ARGS)

clean:
	rm -rf $(BUILD)
