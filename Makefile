# Each target sets up what it needs: system packages, then a virtual environment.

PYTHON ?= python3
VENV ?= .venv
# `make test TORCH=` installs no PyTorch, and its tests are then skipped.
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin
JOBS := $(shell nproc)
CPP_FILES = $(shell find . \( -name '.?*' -o -name build -o -name golden \) -prune -o \
	-type f \( -name '*.h' -o -name '*.cpp' \) -print)
WARNINGS := -std=c++17 -Wall -Wextra -Werror -fsyntax-only -Iruntime/sim/include -Iruntime/sim/src
LINTERS := ruff black clang-format mypy warnings

.PHONY: demo test lint format bench clean $(LINTERS)
.DELETE_ON_ERROR:

demo: $(VENV)/.has-dslc
	$(BIN)/python examples/demo.py

# For example: make test ARGS='-k ccopy -x'
test: $(VENV)/.has-test $(if $(TORCH),$(VENV)/.has-torch)
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal $(ARGS)

lint: $(VENV)/.has-lint
	@$(MAKE) --no-print-directory --keep-going --jobs $(JOBS) --output-sync $(LINTERS)

ruff:
	$(BIN)/ruff check .

black:
	$(BIN)/black --check --quiet --diff .

clang-format:
	@echo $(BIN)/clang-format --dry-run --Werror ...
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

# mypy reads the package as it is installed, with the five folders as one.
mypy:
	rm -rf build/typing/dslc && mkdir -p build/typing
	cp -r api build/typing/dslc && cp -r dsl lowering ops runtime build/typing/dslc
	cd build/typing && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml -p dslc

warnings:
	find runtime/sim/src -name '*.cpp' | xargs -n 1 -P $(JOBS) $(CXX) $(WARNINGS)

format: $(VENV)/.has-lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/black --quiet .
	$(BIN)/clang-format -i $(CPP_FILES)

bench: $(VENV)/.has-dslc
	@status=0; for script in benchmarks/bench_*.py; do \
		$(BIN)/python $$script || status=1; done; exit $$status

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/pyvenv.cfg:
	PYTHON="$(PYTHON)" tools/system-packages
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-dslc: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@ $(VENV)/.has-dslc

$(VENV)/.has-torch: $(VENV)/.has-test
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile '$(TORCH)'
	@touch $@
