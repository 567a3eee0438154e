# `make test-windows` and `make test-arm`, for Debian on x86-64. Each installs conda-forge's Python
# and the test dependencies for its platform, cross-compiles a wheel, and tests it under emulation.

EMULATION := .ci/emulation
PREFIXES := $(abspath $(VENV))/emulation
WINDOWS := $(PREFIXES)/windows
ARM := $(PREFIXES)/arm

DEBIAN_PACKAGES_windows := gcc-mingw-w64-x86-64-win32 wine wine64
CONDA_PLATFORM_windows := win-64
WHEEL_PLATFORM_windows := win-amd64
UV_PLATFORM_windows := x86_64-pc-windows-msvc
LIBRARY_windows := Lib

DEBIAN_PACKAGES_arm := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
CONDA_PLATFORM_arm := linux-aarch64
WHEEL_PLATFORM_arm := linux-aarch64
UV_PLATFORM_arm := aarch64-manylinux_2_34
LIBRARY_arm := lib/python$(PYTHON_VERSION)

# The whole suite is too slow under QEMU. These files call every extension module and kernel file.
ARM_TESTS ?= --max-cases 2 $(patsubst %,tests/%.py, \
  analysis/test_align analysis/test_projection classical/test_batch classical/test_constrained \
  classical/test_float32_copy classical/test_pca io/test_pairwise linalg/test_eigsh \
  metrics/test_expanded metrics/test_genotypes metrics/test_metrics metrics/test_non_numeric \
  stats/test_permanova stats/test_permdisp stress/test_indscal stress/test_optimizer \
  stress/test_transform validation/test_distances)

# Unlike pip, uv evaluates environment markers for the target platform.
CROSS_INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --only-binary :all: \
  --python-platform $(UV_PLATFORM_$*) --target $(PREFIXES)/$*/$(LIBRARY_$*)/site-packages

.PHONY: test-windows test-arm
.SECONDARY:

# Compiling the dependencies to bytecode on every run would take minutes under emulation.
test-windows test-arm: export PYTHONDONTWRITEBYTECODE :=
# Import the installed package, not the one in the working directory.
test-windows test-arm: export PYTHONSAFEPATH := 1
# The idle threads of OpenBLAS spin, which is expensive under emulation.
test-windows test-arm: export OPENBLAS_NUM_THREADS := 1

test-windows: $(WINDOWS)/built $(WINDOWS)/wine-python $(WINDOWS)/bcryptprimitives.dll
	$(WINDOWS)/wine-python tests/installed.py
	$(WINDOWS)/wine-python -m pytest $(ARGS)

test-arm: $(ARM)/built $(ARM)/bin/qemu-python
	$(ARM)/bin/qemu-python tests/installed.py
	$(ARM)/bin/qemu-python -m pytest $(ARM_TESTS) $(ARGS)

$(PREFIXES)/%/interpreter:
	@for package in $(DEBIAN_PACKAGES_$*); do dpkg -s $$package >/dev/null 2>&1 || { \
	  echo "$$package is missing: apt-get install $(DEBIAN_PACKAGES_$*)" >&2; exit 1; }; done
	@command -v micromamba >/dev/null || { echo "micromamba is not on PATH" >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(@D) --platform $(CONDA_PLATFORM_$*) \
	  --channel conda-forge python=$(PYTHON_VERSION)
	touch $@

$(PREFIXES)/%/dependencies: $(PREFIXES)/%/interpreter $(VENV)/emulation-group
	$(CROSS_INSTALL) --requirements pyproject.toml --group test
	touch $@

$(WINDOWS)/built: $(WINDOWS)/Lib/build-details.json
$(PREFIXES)/%/built: $(PREFIXES)/%/dependencies $(EMULATION)/%.ini $(SOURCES)
	_PYTHON_HOST_PLATFORM=$(WHEEL_PLATFORM_$*) $(BIN)/python -m build --wheel --no-isolation \
	  --skip-dependency-check --outdir $(@D)/dist -Cbuild-dir=$(@D)/build \
	  -Csetup-args=--cross-file=$(abspath $(EMULATION)/$*.ini) \
	  -Csetup-args=-Dpython.build_config=$(@D)/$(LIBRARY_$*)/build-details.json
	$(CROSS_INSTALL) --no-deps --reinstall $(@D)/dist/*.whl
	rm -r $(@D)/dist
	touch $@

# Meson reads the target's ABI from this file (PEP 739), which Python for Windows does not ship.
$(WINDOWS)/Lib/build-details.json: $(EMULATION)/windows-build-details.json $(WINDOWS)/interpreter
	sed 's/@MINOR@/$(PYTHON_VERSION:3.%=%)/g' $< > $@

$(WINDOWS)/wine-python: $(EMULATION)/wine-python $(WINDOWS)/interpreter
	cp $< $@

$(WINDOWS)/%.dll: $(EMULATION)/%.def $(WINDOWS)/interpreter
	x86_64-w64-mingw32-gcc -shared -o $@ $<

$(ARM)/bin/qemu-python: $(EMULATION)/qemu-python $(ARM)/interpreter
	cp $< $@
