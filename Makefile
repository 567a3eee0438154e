PYTHON ?= python3
PYTHON_VERSION := $(shell $(PYTHON) -c \
  'import sys; sys.version_info >= (3, 14) and print("%d.%d" % sys.version_info[:2] + sys.abiflags)')
ifeq ($(PYTHON_VERSION),)
  $(error PYTHON=$(PYTHON) is not Python 3.14 or later)
endif

VENV ?= .venv-$(PYTHON_VERSION)
ifneq ($(wildcard $(VENV)/pyvenv.cfg),)
  ifeq ($(wildcard $(VENV)/bin/python$(PYTHON_VERSION)),)
    $(error VENV=$(VENV) is not a Python $(PYTHON_VERSION) environment; change VENV or PYTHON)
  endif
endif
BIN := $(VENV)/bin
# The build finds Meson, Ninja and Cython through PATH.
export PATH := $(abspath $(BIN)):$(PATH)

# Directories are prerequisites too, so that deleting a file triggers a rebuild.
SOURCES := meson.build $(shell find mds src -name __pycache__ -prune -o -print)
CYTHON := $(filter %.pyx %.pxd %.pxi,$(SOURCES))
SANITIZED := $(VENV)/sanitized
TEST_GROUP := $(VENV)/$(if $(filter %t,$(PYTHON_VERSION)),test-free-threaded,test)-group
INSTALL := $(BIN)/python -m pip install --quiet
KERNEL_TESTS := tests/classical/test_accuracy.py tests/classical/test_pca.py tests/metrics \
  tests/analysis tests/validation/test_distances.py tests/linalg \
  tests/classical/test_float32_copy.py

.PHONY: demo test test-simd lint bench wheel sanitize leaks clean

demo: $(VENV)/built
	$(BIN)/mds examples/cities.csv --compare

test: $(VENV)/built $(TEST_GROUP)
	$(BIN)/python -m pytest $(ARGS)

# Runs the kernel tests under each supported instruction set that `make test` does not use.
test-simd: $(VENV)/built $(TEST_GROUP)
	set -e; \
	names=$$($(BIN)/python -c 'from _cymds import INSTRUCTION_SET as instruction_set, SUPPORTED_INSTRUCTION_SETS as supported; \
	  print(*(name for name in supported if name != instruction_set))'); \
	for name in $$names; do \
	  echo "MDS_SIMD=$$name"; \
	  MDS_SIMD=$$name $(BIN)/python -m pytest $(KERNEL_TESTS) $(ARGS); \
	done

lint: $(VENV)/lint-group
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint $(CYTHON)
	$(BIN)/mypy

# These two variables would restrict the baselines' BLAS to an older instruction set.
bench: $(VENV)/built $(VENV)/bench-group
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m pytest benchmarks $(ARGS)

# The sdist contains the last commit, and the wheel is built from the sdist.
wheel: $(VENV)/wheel-group
	rm -rf dist
	$(BIN)/python -m build
ifeq ($(shell uname),Linux)
	$(BIN)/auditwheel repair --strip --wheel-dir dist dist/*.whl
	rm dist/*-linux_*.whl
endif

# A debug build has Cython's bounds checks. LeakSanitizer is off because Python does not free all
# memory at exit; `make leaks` checks for leaks.
sanitize: $(VENV)/build-group $(TEST_GROUP)
	$(INSTALL) --no-build-isolation --no-deps --upgrade --target $(SANITIZED) \
	  -Cbuild-dir=$(SANITIZED)-build -Csetup-args=-Ddebug=true -Csetup-args=-Doptimization=1 \
	  -Csetup-args=-Db_sanitize=address,undefined -Csetup-args=-Db_lundef=false .
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)" \
	  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	  UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
	  PYTHONMALLOC=malloc PYTHONPATH="$(abspath $(SANITIZED))" \
	  $(BIN)/python -m pytest --capture=sys $(ARGS)

leaks: $(VENV)/built
	$(BIN)/python tests/leaks.py

clean:
	rm -rf $(VENV) build dist

include .ci/emulation/targets.mk

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

# Installs a dependency group of pyproject.toml.
$(VENV)/%-group: pyproject.toml | $(VENV)/pyvenv.cfg
	$(INSTALL) --group $*
	touch $@

# The build directory is kept for incremental compilation.
$(VENV)/built: $(VENV)/build-group $(SOURCES)
	$(INSTALL) --no-build-isolation -Cbuild-dir=$(VENV)/build .
	touch $@
