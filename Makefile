# `make demo` shows oneform at work, and `make test` checks it.

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX    ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux/amd64 linux/arm64
LDFLAGS    = -s -w -X github.com/oneform-go/oneform/pkg/cli.version=$(VERSION)

export PATH        := $(CURDIR)/.tools/bin:$(PATH)
export CGO_ENABLED := 0
# Git refuses to describe a checkout that another user owns.
export GOFLAGS     := $(GOFLAGS) -buildvcs=false
export CHECKPOINT_DISABLE := 1

.PHONY: build install dist demo tools test test-full bench lint clean
.NOTPARALLEL:

build:
	go build -ldflags '$(LDFLAGS)' -o bin/oneform ./cmd/oneform

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/oneform '$(DESTDIR)$(PREFIX)/bin/oneform'

dist:
	@bash .ci/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

demo: build
	@bash .ci/tools.sh tofu-or-terraform ansible-playbook sshd
	@bash .ci/demo.sh bin/oneform

tools:
	@bash .ci/tools.sh tofu terraform ansible-playbook sshd

test: tools
	@bash .ci/tools.sh ruby
	go test ./...

test-full: tools
	@bash .ci/tools.sh ruby moto_server terraform-provider-aws
	go test -tags full -timeout 90m ./...

# One package at a time, so that benchmarks do not compete for the processors.
bench: tools
	go test -p 1 -run '^$$' -bench . -benchmem -timeout 60m ./...

lint:
	@bash .ci/tools.sh golangci-lint ruff mypy shellcheck
	@bash .ci/lint.sh

clean:
	rm -rf bin dist
