# Each target sets up what it needs, from the lock files. `make` lists the targets.

PYTHON ?= python3
LISTEN ?= 127.0.0.1:8470
SAMPLE_DATA := .cache/sample

BIN := .venv/bin
VENV := .venv/.installed
NODE_MODULES := frontend/node_modules/.package-lock.json
WEB_APP := backend/sealtrace/web/static/index.html
DOCKER_TOOLS := .cache/docker-tools/.installed
TARGET := $(or $(CARGO_TARGET_DIR),target)
CARGO_PROFILE_FLAG_debug :=
CARGO_PROFILE_FLAG_release := --release
# Tests take the quick build, unless that would replace the one that `make build` installed.
TEST_PROFILE := $(if $(wildcard .venv/.release),release,debug)

# musl, unlike glibc, resolves host names without loading anything, and its licence allows this.
STATIC_TARGET := $(shell uname -m)-unknown-linux-musl
# The example monitors that are programs. The agent's package takes them from beside the agent.
MONITORS := logged-folder missed-task
SUITES := browser, differential, elastic, enclave, fleet, monitor, probe, vm or packaging
# For stages that each keep only one core busy.
TWO_AT_ONCE = $(MAKE) --jobs=2 --output-sync=line --no-print-directory
# Otherwise cargo would look for make's job server, and warn at each step.
CARGO := MAKEFLAGS= cargo

# $(call need,PROGRAM,WHAT TO INSTALL)
need = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)." >&2; exit 2; }
# $(call place,FROM,TO) renames, so that a running process keeps the file that it has open.
place = cp $(1) $(2).$$$$ && mv $(2).$$$$ $(2)

.DELETE_ON_ERROR:
.PHONY: help run build test lint format e2e bench fuzz wheel agent-package engine openapi lock
.PHONY: test-rust test-web lint-python lint-web lint-rust guest-image verifier-package enclave
.PHONY: elastic-server audit
.PHONY: rust-tools browser-tools go-tools guest-tools probe-tools tpm-tools

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## /make \1\t/p' Makefile | expand -t 20

run: build ## serve the sample case, and print a sign-in link
	@test -e $(SAMPLE_DATA).imported -a -d $(SAMPLE_DATA) || \
		{ $(BIN)/sealtrace import samples/intrusion.log.xz --data $(SAMPLE_DATA) && \
		touch $(SAMPLE_DATA).imported; }
	@exec $(BIN)/sealtrace serve --data $(SAMPLE_DATA) --listen $(LISTEN) --sign-in

build: $(WEB_APP) programs-release ## release builds, in .venv/bin
	@touch .venv/.release

test: browser-tools go-tools guest-tools probe-tools tpm-tools elastic-server ## lint, types and every quick test
	+$(TWO_AT_ONCE) test-rust lint-python lint-web test-web $(WEB_APP) guest-image lint-rust
	$(BIN)/pytest --numprocesses auto
	+SEALTRACE_SMOKE=1 $(TWO_AT_ONCE) e2e-browser e2e-fleet e2e-probe e2e-enclave e2e-elastic \
		e2e-monitor e2e-vm e2e-differential

# The whole workspace has the features of `programs`, so no dependency is compiled again.
test-rust: programs-$(TEST_PROFILE)
	$(CARGO) test --locked --workspace

test-web: $(NODE_MODULES)
	npm --prefix frontend test

lint: lint-python lint-web lint-rust ## formatting, lint and type checks

lint-python: $(VENV)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

lint-web: $(NODE_MODULES)
	npm --prefix frontend run lint
	npm --prefix frontend run typecheck

lint-rust: rust-tools
	$(call need,cargo-fmt,it with 'rustup component add rustfmt')
	$(call need,cargo-clippy,it with 'rustup component add clippy')
	cargo fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings

format: $(VENV) $(NODE_MODULES) rust-tools ## format all code
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	npm --prefix frontend run format
	cargo fmt --all

e2e: e2e-$(SUITE) ## one whole-system suite: SUITE=browser, differential, elastic, enclave, fleet, monitor, probe, vm or packaging

e2e-browser: browser-tools $(WEB_APP) programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/browser

e2e-differential: go-tools programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/differential

e2e-elastic: go-tools elastic-server $(DOCKER_TOOLS) programs-$(TEST_PROFILE)
	$(call need,curl,curl)
	$(call need,javac,a JDK (apt-get install default-jdk-headless))
	$(BIN)/pytest e2e/elastic

e2e-enclave: tpm-tools programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/enclave

e2e-fleet: guest-tools tpm-tools guest-image programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/fleet

e2e-monitor: guest-tools probe-tools guest-image programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/monitor

e2e-probe: guest-tools probe-tools guest-image programs-$(TEST_PROFILE)
	$(BIN)/pytest e2e/probe

e2e-vm: guest-tools guest-image programs-$(TEST_PROFILE)
ifneq ($(SEALTRACE_SMOKE),1)
	$(call need,virsh,libvirt (apt-get install --no-install-recommends libvirt-daemon libvirt-clients))
	$(call need,clang,clang 14 or newer (apt-get install clang))
endif
	$(BIN)/pytest e2e/vm

e2e-packaging: wheel
	$(call need,git,git)
	$(BIN)/pytest e2e/packaging

e2e-:
	@echo "Name a suite: make e2e SUITE=$(SUITES)." >&2; exit 2

e2e-%:
	@echo "There is no suite $*; choose $(SUITES)." >&2; exit 2

bench: guest-tools probe-tools elastic-server build ## the benchmarks; rewrites their table in the docs
	$(BIN)/python -m e2e.bench

audit: $(VENV) $(NODE_MODULES) ## check the dependencies' licences, sources and known flaws
	$(call need,cargo-deny,it with 'cargo install --locked cargo-deny')
	$(call need,pip-audit,it with 'pipx install pip-audit')
	cargo deny --locked check
	pip-audit --strict --disable-pip --require-hashes -r requirements.lock
	npm --prefix frontend audit

fuzz: rust-tools ## fuzz each parser
	fuzz/run

wheel: $(VENV) rust-tools ## a wheel and an sdist, in dist/
	rm -f dist/*.whl dist/*.tar.gz
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m build --no-isolation --sdist --wheel

agent-package: rust-tools probe-tools ## the agent as a static program, a .deb and a .tgz, in dist/
	$(call need,rustup,it from https://rustup.rs)
	$(call need,musl-gcc,it with 'apt-get install musl-tools')
	$(call need,dpkg-deb,dpkg)
	rustup --quiet target add $(STATIC_TARGET)
	cargo rustc --locked --release --target $(STATIC_TARGET) -p sealtrace-agent -- -C strip=symbols
	$(foreach name,$(MONITORS),cargo rustc --locked --release --target $(STATIC_TARGET) \
		-p sealtrace-monitor-examples --bin $(name) -- -C strip=symbols &&) true
	rm -f dist/sealtrace-agent*
	install -D $(TARGET)/$(STATIC_TARGET)/release/sealtrace-agent dist/sealtrace-agent
	packaging/agent/build $(TARGET)/$(STATIC_TARGET)/release/sealtrace-agent dist

enclave: rust-tools ## the SGX enclave and its loader, in dist/enclave: SGX_SDK=FOLDER SGX_MODE=HW or SIM
	$(call need,objdump,binutils)
	$(call need,openssl,OpenSSL)
	@MAKEFLAGS= enclave-verifier/enclave/sgx/build

verifier-package: rust-tools ## the verifier of exhibits as one static program, in dist/
	$(call need,rustup,it from https://rustup.rs)
	$(call need,musl-gcc,it with 'apt-get install musl-tools')
	rustup --quiet target add $(STATIC_TARGET)
	cargo rustc --locked --release --target $(STATIC_TARGET) -p sealtrace-verify -- -C strip=symbols
	install -D $(TARGET)/$(STATIC_TARGET)/release/sealtrace-verify dist/sealtrace-verify
	cd dist && sha256sum sealtrace-verify > sealtrace-verify.sha256

engine: $(VENV) rust-tools ## a quick debug build of the Python extension alone
	cargo build -p sealtrace-engine
	@$(call place,$(TARGET)/debug/lib_engine.so,backend/sealtrace/_engine.abi3.so)
	@rm -f .venv/.release

openapi: $(VENV) ## rewrite frontend/openapi.json
	$(BIN)/python -m sealtrace.api > frontend/openapi.json.new
	mv frontend/openapi.json.new frontend/openapi.json

lock: $(VENV) ## rewrite requirements.lock from pyproject.toml
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --group dev --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command "make lock" -o requirements.lock

compile-%: rust-tools
	$(CARGO) build --locked $(CARGO_PROFILE_FLAG_$*) -p sealtrace-engine -p sealtrace-agent \
		-p sealtrace-verify -p sealtrace-monitor-examples

programs-%: $(VENV) compile-%
	@$(call place,$(TARGET)/$*/lib_engine.so,backend/sealtrace/_engine.abi3.so)
	@$(call place,$(TARGET)/$*/sealtrace-agent,$(BIN)/sealtrace-agent)
	@$(call place,$(TARGET)/$*/sealtrace-verify,$(BIN)/sealtrace-verify)
	@$(foreach name,$(MONITORS),$(call place,$(TARGET)/$*/$(name),$(BIN)/$(name)) &&) true
	@$(BIN)/python -m compileall -q backend/sealtrace

elastic-server:
	$(call need,java,Java 17 or newer (apt-get install default-jre-headless))
	$(call need,mvn,Maven (apt-get install maven))
	$(PYTHON) -m backend.tests.elastic.server --download

guest-image:
	$(PYTHON) -m e2e.guest

$(VENV): requirements.lock packaging/link_checkout.py
	$(call need,$(PYTHON),Python 3.11 or newer)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
		sys.exit("Python 3.11 or newer is needed: name one with make PYTHON=python3.11.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r requirements.lock
	$(BIN)/python packaging/link_checkout.py
	@touch $@

$(NODE_MODULES): frontend/package-lock.json
	$(call need,npm,Node.js 20.19 or newer)
	npm --prefix frontend ci --no-audit --no-fund

$(DOCKER_TOOLS): docker/tools/conda.txt docker/tools/package-lock.json
	$(call need,micromamba,it from https://mamba.readthedocs.io)
	$(call need,npm,Node.js 20.19 or newer)
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge \
		--file docker/tools/conda.txt
	npm --prefix docker/tools ci --no-audit --no-fund --ignore-scripts
	@touch $@

$(WEB_APP): $(NODE_MODULES) $(shell find frontend -name node_modules -prune -o -type f -print)
	npm --prefix frontend run build

rust-tools:
	$(call need,cargo,Rust from https://rustup.rs)
	$(call need,cc,a C compiler such as gcc)

browser-tools:
	$(call need,chromium,Chromium (apt-get install chromium))

go-tools:
	$(call need,go,Go 1.21 or newer from https://go.dev/dl)

guest-tools:
	$(call need,qemu-system-x86_64,QEMU (apt-get install qemu-system-x86))

tpm-tools:
	$(call need,swtpm,swtpm (apt-get install swtpm))
	$(call need,tpm2_checkquote,tpm2-tools (apt-get install tpm2-tools))

probe-tools:
	$(call need,clang,clang 14 or newer (apt-get install clang))
