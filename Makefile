PYTHON ?= python3
BIN := .venv/bin
# Many tests wait for a server, so more of them than there are cores can run at once.
AT_ONCE ?= --numprocesses 3

.PHONY: demo test test-long test-lowest lint bench docs

demo: .venv/.base
	$(BIN)/conjugant run core/conjugant/reports/replication/specs/published_grid.yaml

test: .venv/.test
	$(BIN)/pytest $(AT_ONCE) --dist loadfile

test-long: .venv/.test
	$(BIN)/pytest $(AT_ONCE) --dist loadgroup -m long

# With the lowest version of each package that pyproject.toml admits.
test-lowest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python .venv-lowest hypothesis openpyxl playwright pytest
	.venv-lowest/bin/pytest tests/tables tests/statistics/test_formats.py \
		tests/service/test_analysis.py tests/service/test_large_answers.py \
		tests/dashboard/test_sign_in.py

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(BENCH)

docs: .venv/.base
	$(BIN)/python -m docs.make_reference

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# One marker file for each set of packages. Ray starts three times as fast with compiled bytecode.
.venv/.%: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
