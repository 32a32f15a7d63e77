# SPDX-License-Identifier: MIT
# The entry point for building and testing. It drives CMake and Kbuild. `make help` lists the targets.

BUILD ?= build
CACHE ?= $(BUILD)/cache
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# One of the presets in CMakePresets.json.
PRESET ?= dev
FUZZ_SECONDS ?= 120
KERNEL ?= /lib/modules/$(shell uname -r)/build
export JOBS

SERIES := 6.1 6.12
KERNELS := $(addprefix $(CACHE)/kernels/,$(SERIES))
KERNEL_TOOLS := $(CACHE)/kernel-tools
FAST_GUEST := $(BUILD)/lib/kfdkit/fast-guest

# The steps depend on their order, and each uses JOBS CPUs by itself.
.NOTPARALLEL:
.PHONY: all help configure programs modules module packages kernels setup releases test-setup \
	fast-guest fast-guest-module migration-kernel debug-kernel demo-packages test-packages \
	demo test test-full test-debug test-stress test-libraries test-consumers test-suites \
	test-rocm7 test-install test-dkms fuzz lint bench performance installable install uninstall deb rpm clean

all: programs modules ## Build the programs, and the module for each fetched kernel

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

configure:
	@command -v cmake >/dev/null || { echo "There is no cmake; run 'make packages'" >&2; exit 1; }
	@harness=$(abspath $(KERNEL_TOOLS))/tools/testing/selftests; [ -d $$harness ] || harness=; \
	cmake --preset $(PRESET) -B $(BUILD) --log-level=WARNING -DKFDKIT_KSELFTEST_DIR=$$harness \
		-DCMAKE_INSTALL_PREFIX=$(abspath $(PREFIX)) -DKFDKIT_CACHE=$(abspath $(CACHE)) \
		-DKFDKIT_PARTS='$(PARTS)' >/dev/null
	@mkdir -p $(BUILD)/lib/kfdkit $(CACHE)/kernels
	@ln -sfnr $(CACHE)/kernels $(BUILD)/lib/kfdkit/kernels

programs: configure
	@flock $(BUILD) cmake --build $(BUILD) -j $(JOBS)

# A fast guest that is in the cache is used, but only `make fast-guest` builds one.
fast-guest-module:
	@scripts/adopt-fast-guest $(FAST_GUEST)
	@[ ! -d $(FAST_GUEST) ] || scripts/build-module kernel $(FAST_GUEST)/build $(BUILD) -j$(JOBS)

fast-guest: ## Build the User-Mode Linux guest, once, and the module for it
	@scripts/build-fast-guest >/dev/null
	@$(MAKE) --no-print-directory fast-guest-module

modules: fast-guest-module
	@for kernel in $(KERNELS) $(wildcard $(CACHE)/kernels/debug/ $(CACHE)/kernels/migration/); do \
		if [ -d $$kernel ]; then \
			scripts/build-module kernel $$kernel $(BUILD) -j$(JOBS) || exit; \
		else \
			echo "No module for Linux $${kernel##*/} yet: 'make kernels' fetches it"; \
		fi; \
	done

module: ## Build the module for KERNEL=TREE (default: the running kernel)
	@scripts/build-module kernel $(KERNEL) $(BUILD) -j$(JOBS)

packages: ## Install the Debian packages that building, testing and linting need
	@scripts/install-packages

$(KERNELS):
	@scripts/fetch-kernel $(@F) $(@D)

$(KERNEL_TOOLS):
	@scripts/fetch-kernel-tools $@

kernels: $(KERNELS) modules ## Fetch Debian's kernels for guests, and build the module for them

test-packages:
	@scripts/install-packages $(addprefix scripts/packages,.txt -demo.txt -qemu.txt)

setup: test-packages $(KERNELS) $(KERNEL_TOOLS)

releases: test-packages
	@tests/releases/fetch $(CACHE)

test-setup: setup releases fast-guest migration-kernel

migration-kernel: ## Build a small kernel with DEVICE_PRIVATE, once, for --kernel migration
debug-kernel: ## The same with KASAN and lockdep, for --kernel debug
migration-kernel debug-kernel: %-kernel: test-packages
	@mkdir -p $(CACHE)/kernels
	@kernel=$$(scripts/build-qemu-kernel $*) && ln -sfn "$$kernel" $(CACHE)/kernels/$*
	@scripts/build-module kernel $(CACHE)/kernels/$* $(BUILD) -j$(JOBS)

demo-packages:
	@scripts/install-packages scripts/packages-demo.txt

# In a build folder that has no tests yet, the demo builds only its own parts, because the tests need
# more packages. There it also tolerates warnings, so that it works with any recent compiler.
DEMO_PARTS := libhsakmt;engine/memory;engine/isa;engine;tools/kfdctl;tests/workloads
ifeq ($(MAKECMDGOALS)$(wildcard $(BUILD)/parts/tests/kfdtest),demo)
PARTS := $(DEMO_PARTS)
PRESET := quick
endif
demo: demo-packages configure ## Set up, build, and run rocminfo and a HIP program in a guest
	$(BUILD_TARGET) hsakmt kfdctl kfd-engined tests/workloads/vector_add
	@scripts/demo $(BUILD) $(CACHE)

RUN_TESTS = @scripts/run-tests $(BUILD) -j $(JOBS) $(if $(TESTS),-R '$(TESTS)')

BUILD_TARGET = @flock $(BUILD) cmake --build $(BUILD) -j $(JOBS) --target
# These labels have targets of their own.
LONG := debug|stress|libraries|consumers|rocm7|install|dkms|bench

test: test-setup all ## Set up, build and test. TESTS=REGEX picks some
	$(RUN_TESTS) -LE '^(full|$(LONG))$$'

test-full: test-setup all ## The same, and the workloads with each kernel, thunk and profile
	$(BUILD_TARGET) full
	$(RUN_TESTS) -LE '^($(LONG))$$'

test-debug: setup debug-kernel programs ## The guest tests on the debug kernel, and the module's line coverage
	$(if $(TESTS),,@rm -rf $(BUILD)/coverage/*)
	$(RUN_TESTS) -L '^debug$$'
	$(if $(TESTS),,@scripts/module-coverage $(BUILD) 90)

test-stress: setup fast-guest debug-kernel all ## A million random ioctls, a thousand kills, and the soak
	$(RUN_TESTS) -L '^stress$$'

test-libraries: setup fast-guest all ## Programs that call rocPRIM, rocRAND and rocSPARSE (1.4 GB)
	@scripts/install-packages tests/libraries/packages.txt
	@scripts/lint $(BUILD) $(CACHE) libraries
	$(BUILD_TARGET) library-tests
	$(RUN_TESTS) -L '^libraries$$'

test-consumers: setup releases fast-guest all ## ROCm and OpenCL of Debian 13 and conda-forge, and its newest kernel. As root
	@scripts/install-packages tests/install/packages.txt
	@tests/consumers/prepare $(BUILD) $(CACHE)
	$(RUN_TESTS) -L '^consumers$$'

test-suites: setup fast-guest all ## Debian 13's test programs of rocRAND, rocPRIM and rocSPARSE. Takes hours, and resumes. As root
	@scripts/install-packages tests/install/packages.txt
	@scripts/make-root $(CACHE)/debian13 trixie tests/consumers/debian13.txt
	@tests/consumers/suites.sh $(BUILD) $(CACHE)/debian13 tests/consumers/suites.txt $(BUILD)/suites

test-rocm7: setup fast-guest all ## ROCm 7 and its libraries and applications, from Debian's experimental. Takes hours, and resumes. As root
	@scripts/install-packages tests/install/packages.txt
	@tests/rocm7/prepare $(CACHE)/debian-sid
	@scripts/lint $(BUILD) $(CACHE) rocm7
	$(BUILD_TARGET) rocm7-programs
	@tests/rocm7/run $(BUILD) $(CACHE)/debian-sid

test-install: setup fast-guest all ## The packages and DKMS, in a guest with systemd. As root
	@scripts/install-packages tests/install/packages.txt
	@tests/install/dkms-prepare $(CACHE) bookworm
	$(RUN_TESTS) -L '^install$$'

test-dkms: test-packages configure ## DKMS 2.8 to 3.2, and the module for kernels from 6.1 to the newest. As root
	@scripts/install-packages tests/install/packages.txt
	@tests/install/dkms-prepare $(CACHE) bullseye bookworm trixie trees
	$(RUN_TESTS) -L '^dkms$$'

fuzz: test-packages ## Run libFuzzer on each parser for FUZZ_SECONDS
	@scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

lint: packages setup fast-guest configure ## Run the linters. CHECKS='api format headers includes shell checkpatch sparse tidy' picks some
	@scripts/lint $(BUILD) $(CACHE) $(CHECKS)

bench: private SHELL := bash -o pipefail
bench: setup fast-guest all ## Run the benchmarks, one at a time
	$(BUILD_TARGET) benchmarks
	@ctest --test-dir $(BUILD) -L '^bench$$' $(if $(TESTS),-R '$(TESTS)') --verbose --no-tests=error | \
		tee $(BUILD)/bench.log

performance: bench ## The same, and copy the figures into docs/performance.md
	@scripts/update-performance $(BUILD)/bench.log

# What is installed is optimised throughout, so it has a build folder of its own.
RELEASE := $(BUILD)/release
installable: fast-guest-module
	@$(MAKE) --no-print-directory programs PRESET=release BUILD=$(RELEASE) CACHE=$(CACHE)
	@ln -sfnr $(FAST_GUEST) $(BUILD)/lib/kfdkit/modules $(RELEASE)/lib/kfdkit

install: installable ## Install into DESTDIR/PREFIX (default: /usr/local), with the fast guest if built
	@DESTDIR='$(if $(DESTDIR),$(abspath $(DESTDIR)))' cmake --install $(RELEASE)

uninstall: installable ## Remove that again
	@scripts/uninstall $(RELEASE) $(abspath $(PREFIX)) $(abspath $(DESTDIR))

deb: ## Build Debian packages into BUILD/deb
	@scripts/make-deb $(BUILD) $(BUILD)/deb

rpm: ## Build RPM packages into BUILD/rpm
	@scripts/make-rpm $(BUILD)/rpm

clean: ## Remove what was built, but keep what was fetched
	@[ ! -f $(BUILD)/build.ninja ] || cmake --build $(BUILD) --target clean
	rm -rf $(BUILD)/kbuild $(BUILD)/lint $(BUILD)/deb-work $(RELEASE) $(BUILD)/lib/kfdkit/modules
