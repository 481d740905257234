# Python 3.11 to 3.13. Name another interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
ENGINES := $(foreach name,newton-1.6 physx-0.6 physx-0.7,.venv/$(name)/.ready)
PARALLEL := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
TRIALS := tests/model/trials tests/tuning tests/test_manual.py \
	$(addprefix tests/server/test_,model.py trials.py from_nothing.py)

.PHONY: demo test lint docs vsix test-editors test-engines test-fixes test-trials test-windows benchmark mutants

demo: .venv/.base  ## Set up, and check an example robot with planted mistakes
	@$(BIN)/newton-lsp check examples/arm-with-mistakes.usda; test $$? -eq 1

# Tests start hundreds of processes. Where Python may not write bytecode, each would compile the package again.
test: .venv/.dev  ## Run the Python tests
	$(BIN)/python -m compileall -q newton_lsp
	$(PARALLEL) $(addprefix --ignore ,$(TRIALS) tests/engines/newton tests/judge tests/harm/test_every_change.py)

test-trials: .venv/.dev  ## Run the tests that simulate: the trials, tune, and the commands of the guides
	$(PARALLEL) -q $(TRIALS)

test-fixes: .venv/.dev  ## Make every fix, port and action on every asset, and check that none does harm
	$(PARALLEL) -q tests/harm/test_every_change.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.base  ## Generate the rule pages, the support matrix and the extension's settings
	$(BIN)/python -m newton_lsp.rules.pages docs/rules
	$(BIN)/python -m newton_lsp.catalog.support_page docs/reference/support.md
	$(BIN)/python editors/vscode/scripts/settings.py

vsix: .venv/.dev  ## Package the VS Code extension; needs Node 20 or later
	npm --prefix editors/vscode install
	PYTHON=$(BIN)/python npm --prefix editors/vscode run package

test-editors: .venv/.dev  ## Drive the extension in a real VS Code, and the Neovim set-up
	PATH="$(BIN):$$PATH" PYTHON=$(BIN)/python editors/test.sh

test-engines: .venv/.dev $(ENGINES)  ## Run the tables in ovphysx, and in the oldest and the newest Newton
	NEWTON_LSP_ALL_SOLVERS=1 $(BIN)/pytest -q -n 2 tests/engines/newton
	.venv/newton-1.6/bin/pytest -q -n 2 tests/engines/newton tests/model/trials/test_set_up.py tests/model/trials/test_jobs.py
	NEWTON_LSP_MUTATIONS=1 $(BIN)/pytest -q -n 2 tests/judge
	.venv/physx-0.6/bin/pytest -rs tests/engines/physx
	.venv/physx-0.7/bin/pytest -rs tests/engines/physx

test-windows: .venv/.dev  ## Run the Windows build under Wine
	.ci/windows

benchmark: .venv/.dev .venv/peer/.ready
	$(BIN)/python -m benchmarks.run --peer .venv/peer/bin/python $(if $(HUMANOID),--humanoid "$(HUMANOID)") $(SECTIONS)

mutants: .venv/.dev  ## Plant slips in sound robots, ours and any in ROBOTS, and count those that we flag
	$(BIN)/python -m benchmarks.mutation $(if $(SEED),--seed $(SEED)) $(ROBOTS)

.venv/.base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info[:2] <= (3, 13) else \
		"newton-lsp needs Python 3.11 to 3.13; name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[model,dev]"
	@touch $@

.venv/peer/.ready: .venv/.base
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet --disable-pip-version-check \
		usd-core usd-validation-nvidia simready-foundation-tier-newton
	@touch $@

# These are the versions that Isaac Lab 3.0 pins.
.venv/newton-1.6/.ready: .venv/.base
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check \
		--editable ".[model]" newton==1.6.1 warp-lang==1.17.0 pytest pytest-asyncio pytest-xdist
	@touch $@

# ovphysx is large and under NVIDIA's own licence, so each version gets an environment that nothing else uses.
# 0.7 comes with the physx extra, for the trials. One call of pip installs it all, since ovphysx pins packaging.
.venv/physx-%/.ready: .venv/.base
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check \
		--editable "$(if $(filter 0.7,$*),.[physx],.)" "ovphysx==$*.*" pytest pytest-asyncio
	@touch $@
