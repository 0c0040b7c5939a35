.DEFAULT_GOAL := help
VENV := .lab/cache/venv
SIMULATED := tests/contracts tests/lifecycle tests/simulation
GALAXY := tests/promises/test_galaxy.py
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH):/usr/sbin:/sbin
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/collections
# The pinned compiler, with the build's own cache.
GO = go=$$(lab/emulate go) || exit; export PATH=$${go%/go}:"$$PATH" GOROOT=$${go%/bin/go} GOCACHE="$(CURDIR)/.lab/cache/build/go" GOTOOLCHAIN=local CGO_ENABLED=0

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 18

install: ## Install the Debian and Python packages
	@lab/install
	@cmp -s requirements-dev.txt $(VENV)/requirements.txt || $(MAKE) --no-print-directory venv

# uv installs in seconds. Without compiled bytecode, Ansible runs at less than half its speed.
venv:
	@echo "Installing Python packages"
	@/usr/bin/python3 -m venv --clear $(VENV)
	@$(VENV)/bin/pip install --quiet uv==0.13.15
	@$(VENV)/bin/uv pip install --quiet --system-certs --compile-bytecode --python $(VENV) --requirement requirements-dev.txt
	@cp requirements-dev.txt $(VENV)/requirements.txt

lab: install ## Start a deployed, enrolled lab, if none is up; LAB_SWITCH=ios, eos or mixed; LAB_SITES=2; LAB_LIGHT=64
	@lab/emulate up

lab-down: ## Remove the lab, all but its caches
	@[ ! -d $(VENV) ] || lab/emulate down

demo: install ## Admit a clean server, and turn away one with altered firmware
	@lab/emulate up --for demo
	@lab/demo

firmware: export CACHE ?= yes
firmware: install ## Build .lab/firmware; CACHE=no reuses no build output; SAVE=folder, INPUTS=folder, FLASH=drivers
	@python -m plugins.module_utils.build --output=.lab/firmware --cache=.lab/cache/build --reuse="$$CACHE" \
		$${SAVE:+--save-inputs="$$SAVE"} $${INPUTS:+--inputs="$$INPUTS"} $${FLASH:+--flash-drivers="$$FLASH"}

check: install ## Lint, check types and run the unit tests, with no lab
	@$(MAKE) --no-print-directory --jobs=2 --output-sync check-python check-ansible check-simulation check-go

check-ansible:
	ansible-lint -q
	pytest --quiet $(GALAXY)

check-go:
	@$(GO); set -x; test -z "$$(gofmt -l firmware lab)" && go -C firmware vet -trimpath ./... \
		&& go -C lab/lightnode vet -trimpath ./... && go -C firmware test -trimpath ./...

check-python:
	ruff check --quiet
	ruff format --quiet --check
	PYTHONPATH=collections:services lint-imports --no-cache --no-logo
	mypy --package ansible_collections.bolted.metal.plugins --package isolation --package preflight --package warden --package filer --package machine --package emulator --package switchsim
	mypy firmware/pin.py
	pytest --quiet $(SIMULATED:%=--ignore=%) --ignore=$(GALAXY)

check-simulation:
	pytest --quiet $(SIMULATED)

simulate: install ## Run random histories in the simulated site; HISTORIES=1000, STEPS=30; SEED=number replays one
	@PYTHONPATH=collections:services:tests python -m simulation $${HISTORIES:+--histories=$$HISTORIES} \
		$${STEPS:+--steps=$$STEPS} $${SEED:+--seed=$$SEED}

# These two start from a new lab, and leave none.
test: SCENARIOS = default gate
test: check ## check, then the main scenarios
	@lab/emulate scenarios --new-lab $(SCENARIOS)

test-full: export LAB_CEPH = 3
test-full: export LAB_SITES = 2
test-full: check ## check, then every scenario not yet passed on this commit; SCENARIOS=name picks some; AFRESH=yes repeats them
	@lab/emulate scenarios --new-lab --keep-going --resume $(if $(filter-out no 0,$(AFRESH)),--afresh) $(SCENARIOS)

scenarios: ## Run SCENARIOS=name on the lab that is up
	@lab/emulate scenarios $(SCENARIOS)

bench: lab ## Run the benchmarks, into .lab/bench.json; PARTS=name picks some
	@lab/emulate bench $(PARTS)

reference: install ## Write docs/reference.md from the roles' argument specs
	PYTHONPATH=collections:tests python -m support.interface

pins: install ## Move the firmware's Debian packages and the Python packages on
	PYTHONPATH=collections python firmware/pin.py
	uv pip compile --quiet --system-certs --upgrade --universal --python-version 3.11 --no-header --no-annotate requirements-dev.in -o requirements-dev.txt

.PHONY: help install venv lab lab-down demo firmware check check-ansible check-go check-python check-simulation simulate test test-full scenarios bench reference pins
