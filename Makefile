PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PRODUCT := .venv/.product
INSTALLED := .venv/.installed
PIP_INSTALL := .venv/bin/pip install --quiet --constraint infra/constraints.txt --editable

.PHONY: demo test install lint hyperpartisan leaning hyperpartisan-fast leaning-fast

# The demo keeps to its own folder, Ray and registry, whatever the shell points at.
demo: $(PRODUCT)
	.venv/bin/mean-ray explain hyperpartisan mean_ray/explain/assets/example-slanted.txt
	rm -rf demo/model && mkdir -p demo
	cd demo && unset RAY_ADDRESS MLFLOW_TRACKING_URI MEAN_RAY_TOKEN \
	&& "$(BIN)/mean-ray" train sample --out model --register sample --promote \
	&& "$(BIN)/python" ../serve/demo.py models:/sample@champion

test: $(INSTALLED)
	.venv/bin/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: $(INSTALLED)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

install: $(INSTALLED)

SHIP = rm -rf mean_ray/ready/$@ && mv build/$@ mean_ray/ready/$@ && .venv/bin/python -m benchmarks $@

# Each trains a ready-made model anew, puts it in the package, and measures it for its card.
leaning: $(INSTALLED)
	.venv/bin/python infra/stance/build.py build/stance
	.venv/bin/mean-ray train build/stance/rated-articles.jsonl --preset stance \
		--set stance.annotations=build/stance --workers 2 --out build/$@
	$(SHIP)

leaning-fast: $(INSTALLED)
	.venv/bin/python infra/stance/build.py build/stance
	.venv/bin/mean-ray distil leaning build/stance/unlabelled.jsonl \
		--set corpus.validation=0.1 --workers 2 --out build/$@
	$(SHIP)

hyperpartisan hyperpartisan-fast: $(INSTALLED)
	.venv/bin/mean-ray train semeval --from $(@:hyperpartisan%=leaning%) --set stance.refit=false \
		--out build/$@
	$(SHIP)

# Only these two steps need the network. The second adds the developers' tools.
$(PRODUCT): pyproject.toml infra/constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) .
	.venv/bin/mean-ray fetch default hyperpartisan
	touch $@

$(INSTALLED): $(PRODUCT)
	$(PIP_INSTALL) '.[dev]'
	.venv/bin/mean-ray fetch leaning-fast
	touch $@
