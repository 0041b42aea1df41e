SHELL := bash

# What .venv was made for. The name changes with the ROS 2 that is sourced.
ENVIRONMENT := .venv/ready-for-$(or $(ROS_DISTRO),wheels)
# Sources are installed as links, so only a new or removed file needs a build.
SOURCES := $(sort $(shell find novelty_ros launch config msg srv -name __pycache__ -prune -o -print))
BUILT := .venv/built-$(firstword $(shell cksum <<< '$(SOURCES)'))
FOOTAGE := .cache/footage
WEIGHTS := .venv/weights-fetched
# A step prints a few lines, and keeps its whole output in .cache/logs.
STEP := MAKEFLAGS= bootstrap/step.sh
# The downloads run while the package is installed and built.
SIDE_BY_SIDE := --silent --jobs=3
IN_VENV := source .venv/bin/activate && source .venv/setup.bash &&
# Two workers have no core to spare for more threads, which would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 python -m pytest -n 2
# Many containers set this. Each node would then compile torch anew, for twice its start-up time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup footage demo test test-install lint docs clean

setup: $(BUILT)

footage: $(FOOTAGE)/smarties.png

# SOURCE reaches the demo through the environment, so any file name is safe. So does TOPIC.
export SOURCE
demo:
	@$(MAKE) $(SIDE_BY_SIDE) setup $(WEIGHTS) $(if $(SOURCE),,footage)
	@$(IN_VENV) exec python -m demo $${SOURCE:+"$$SOURCE"}

test:
	@$(MAKE) $(SIDE_BY_SIDE) setup $(WEIGHTS) footage
	@$(IN_VENV) $(PYTEST)
	@command -v chromium >/dev/null || echo "The browser tests were skipped: sudo apt install chromium"

test-install: setup footage
	$(IN_VENV) $(PYTEST) test/install

lint: setup
	$(IN_VENV) ruff check && ruff format --check && python -m mypy && lint-imports
	npx --yes --package typescript@5.9.3 tsc

docs: setup
	$(IN_VENV) python -m docgen && python -m mkdocs build --strict

clean:
	rm -rf .venv .cache out

$(ENVIRONMENT): setup.py bootstrap/environment.sh $(wildcard bootstrap/*.txt)
	@for other in $(filter-out $@,$(wildcard .venv/ready-for-*)); do \
	  echo ".venv was made for ROS 2 $${other##*-}. Use that again, or run: make clean" >&2; exit 1; \
	done
	@$(STEP) libraries "Installing the Python libraries into .venv" bootstrap/environment.sh
	@touch $@

$(BUILT): $(ENVIRONMENT) CMakeLists.txt package.xml bootstrap/build.sh \
		$(wildcard msg/* srv/* bootstrap/*/msg/*)
	@rm -f .venv/built-*
	@$(STEP) build "Building the package and its messages" bootstrap/build.sh
	@touch $@

# This runs from the sources, since the build may be installing them at the same time.
$(WEIGHTS): $(ENVIRONMENT)
	@$(STEP) weights "Fetching the networks' weights (410 MB)" \
	  .venv/bin/python -c 'from novelty_ros.cli import main; main()' fetch
	@touch $@

$(FOOTAGE)/smarties.png:
	@$(STEP) footage "Fetching the sample clips and fonts (110 MB)" bootstrap/footage.sh $(FOOTAGE)
