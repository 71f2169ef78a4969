# A thin front for CMake. `make` builds, `make demo` shows Sonde at work, `make test` tests it.
# ARCH=aarch64 on the command line builds for that CPU, in build-aarch64.
CROSS = $(if $(filter command line,$(origin ARCH)),$(filter-out $(shell uname -m),$(ARCH)))
BUILD ?= build$(CROSS:%=-%)
SANITIZE ?= OFF
WERROR ?= OFF
PREFIX ?= /usr/local
LISTED_SKIPS_ONLY ?= OFF
JOBS ?= $(shell nproc)
TEST_JOBS ?= $(shell echo $$(($(JOBS) < 4 ? $(JOBS) : 4)))
# Debian's Python packages are installed for this one, whatever comes first on PATH.
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-print-directory
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
PYTEST = $(PYTHON) -m pytest $(if $(filter ON,$(LISTED_SKIPS_ONLY)),-p tests.listed_skips)
export PYTHONDONTWRITEBYTECODE = 1
export SONDE_BUILD = $(abspath $(BUILD))

.PHONY: all everything configure setup demo install package static abi
.PHONY: test test-interop test-guests guest-programs check-unit check-e2e bench clean
.NOTPARALLEL:

all: configure
	@$(COMPILE)

# Also the programs of the tests and benchmarks.
everything: configure
	@$(COMPILE) --target all unit-tests fuzzers bench-programs

configure:
	@$(if $(CROSS),scripts/fetch-libraries $(CROSS) $(BUILD))
	@cmake -S . -B $(BUILD) --log-level=WARNING -DSONDE_SANITIZE=$(SANITIZE) \
		$(CROSS:%=-DCMAKE_TOOLCHAIN_FILE=cmake/Cross.cmake -DSONDE_ARCH=% --no-warn-unused-cli) \
		-DSONDE_WERROR=$(WERROR) -DSONDE_LISTED_SKIPS_ONLY=$(LISTED_SKIPS_ONLY)

setup:
	@scripts/install-packages build

demo:
	@scripts/install-packages build demo
	@$(MAKE) all
	@examples/demo $(BUILD)

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

package:
	@scripts/install-packages build package
	@$(MAKE) all
	@scripts/package $(BUILD)

# One file, which needs no library: $(BUILD)/static/sonde.
static: configure
	@$(COMPILE) --target sonde-static

test:
	@scripts/install-packages build package test
	@$(MAKE) check-unit check-e2e

# Stores the libraries' interfaces, which the tests compare each build with.
abi: all
	@scripts/describe-abi $(BUILD) tests/abi

# ONLY=test_NAME runs one program.
check-unit: configure
	@$(COMPILE) --target $(or $(ONLY),unit-tests)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure $(if $(ONLY),-R '^$(ONLY)$$')

# ARGS go to pytest.
check-e2e: all
	$(PYTEST) --numprocesses $(TEST_JOBS) --dist loadfile $(ARGS)

# Our exports in consumers that Debian lacks, and other Pythons, from npm and conda-forge.
test-interop: all
	@scripts/install-interop $(BUILD)
	$(PYTEST) tests/interop $(ARGS)

# AArch64, a PMU, other kernels, 64 CPUs and stricter settings, in qemu.
test-guests:
	@scripts/install-packages build guests
	@$(MAKE) all static
	@$(MAKE) guest-programs ARCH=aarch64 BUILD=$(BUILD)-aarch64
	@scripts/fetch-guest-kernels $(BUILD)
	$(PYTEST) tests/guests $(ARGS)

guest-programs: configure
	@$(COMPILE) --target all sonde-static step unwind_speed

# ARGS names the suites to run.
bench:
	@scripts/install-packages build package test bench
	@$(MAKE) all
	@$(COMPILE) --target bench-programs
	$(PYTHON) bench/run.py $(ARGS)

clean:
	rm -rf $(BUILD)
