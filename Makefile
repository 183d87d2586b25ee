UV := tools/uv
LOCK := requirements.lock
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO := build/demo
FIXTURES := build/fixtures
JVM_BUILD := build/android/java-options

.PHONY: demo test test-fast test-android test-ios test-wheel fixtures lint lint-android lint-ios lint-scripts lock setup

demo: setup
	$(BIN)/hstsdk train demo -o $(DEMO)/campus
	$(BIN)/hstsdk export $(DEMO)/campus --target android -o $(DEMO)
	$(BIN)/hstsdk evaluate $(DEMO)/campus.pte demo --report $(DEMO)/report.html
	$(BIN)/hstsdk locate $(DEMO)/campus.pte examples/simulated_scans.jsonl

# Passive, or idle threads would spin on the other worker's core.
test: setup
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses=2 --dist=loadfile

test-fast: setup
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses=2 --dist=loadfile -m "not slow"

test-android: fixtures $(JVM_BUILD)
	tools/with-kotlin android/desktop/run-tests
	$(BIN)/python tests/wrappers/check_recording.py build/android/recorded.csv $(FIXTURES)/android/estimates.json

$(JVM_BUILD): $(INSTALLED) $(shell find android -type f -not -path '*/build/*' -not -path '*/.*')
	tools/with-kotlin android/desktop/compile

test-wheel:
	tools/check-install

test-ios: fixtures
	rm -f build/ios/recorded.csv
	tools/with-swift swift build --scratch-path build/ios/swift --configuration release
	tools/with-swift swift test --scratch-path build/ios/swift
	$(BIN)/python tests/wrappers/check_recording.py build/ios/recorded.csv $(FIXTURES)/ios/estimates.json

fixtures: $(FIXTURES)/written

$(FIXTURES)/written: $(INSTALLED) tests/wrappers/make_fixtures.py $(shell find python export -name '*.py')
	$(BIN)/python tests/wrappers/make_fixtures.py $(FIXTURES)
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-android:
	tools/with-kotlin ktlint --relative 'android/**/*.kt' 'android/**/*.kts' '!**/build/**'

lint-ios:
	tools/with-swift swift format lint --strict --recursive Package.swift ios

lint-scripts:
	tools/with-kotlin actionlint .github/workflows/*.yml
	tools/with-kotlin shellcheck .ci/run tools/* android/desktop/compile android/desktop/run-tests

setup: $(INSTALLED)

# uv finds or downloads the Python of .python-version. --clear replaces an older environment.
$(INSTALLED): pyproject.toml $(LOCK) .python-version
	$(UV) venv --quiet --clear .venv
	$(UV) pip sync --quiet --python .venv --compile-bytecode --require-hashes $(LOCK)
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	touch $@

# Versions and hashes for all platforms. Unlike uv.lock it has no URLs, so any index can serve it.
lock:
	$(UV) pip compile --quiet --universal --generate-hashes --custom-compile-command 'make lock' \
		pyproject.toml --group dev --output-file $(LOCK) $(LOCK_OPTIONS)
