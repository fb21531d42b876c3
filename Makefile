# Each target installs what it needs and this machine lacks; scripts/provide has the lists.

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo unknown)

.PHONY: build run install test test-host test-lab lint lab bench clean
.NOTPARALLEL:

build:
	@scripts/provide build
	CGO_ENABLED=1 go build -ldflags '-X main.version=$(VERSION)' -o bin/bandscope ./cmd/bandscope

run: build
	@bin/bandscope $(ARGS)

install: build
	@scripts/install bin/bandscope '$(DESTDIR)$(PREFIX)/bin'

test: test-host test-lab

# One package at a time, because pollers spin and would starve each other. Never from the cache,
# which cannot see the binaries and C libraries that tests build.
test-host:
	@scripts/provide build test
	go test -race -p 1 -count 1 $(ARGS) $$(go list ./... | grep -v '/test/lab$$')

test-lab:
	@scripts/provide build test lab
	go test -count 1 -v $(ARGS) ./test/lab

lint:
	@scripts/provide build lint
	@scripts/lint

lab: build
	@scripts/provide lab
	@test/lab/console bin/bandscope $(ARGS)

bench: build
	@scripts/provide bench
	go run ./test/bench $(ARGS)

clean:
	rm -rf bin build
