# Each target installs what it needs and this machine lacks; scripts/provide has the lists.

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --long --always --dirty 2>/dev/null || echo unknown)
ARCH ?= $(shell go env GOHOSTARCH)

.PHONY: build run install install-links package lint lab soak bench bench-lab picture clean
.PHONY: test test-host test-sanitized test-cluster test-stock test-providers test-gpu-headers test-hardware test-lab test-manual test-monitoring test-install
.NOTPARALLEL:

build:
	@scripts/provide build
	CGO_ENABLED=1 go build -ldflags '-X main.version=$(VERSION)' -o bin/bandscope ./cmd/bandscope

run: build
	@bin/bandscope $(ARGS)

install: build
	@scripts/install bin/bandscope '$(DESTDIR)$(PREFIX)/bin'

# The links get a folder of their own, so that the originals come first until it is put on PATH.
LINKS ?= $(PREFIX)/libexec/bandscope
install-links: install
	@scripts/install-links '$(PREFIX)/bin/bandscope' '$(DESTDIR)$(LINKS)'

package:
	@scripts/provide build
	packaging/build '$(ARCH)' '$(VERSION)'

test:
	@scripts/provide build test lab
	@scripts/test all -- $(ARGS)

test-host:
	@scripts/provide build test
	@scripts/test host -- $(ARGS)

test-sanitized:
	@scripts/provide build test
	@scripts/test sanitized -- $(ARGS)

test-cluster:
	@scripts/provide build test full
	go test -count 1 -v -tags full -skip Manual $(ARGS) ./test/cluster

test-manual:
	@scripts/provide build test full
	go test -count 1 -v -tags full -timeout 20m -run '^TestManual$$' $(ARGS) ./test/cluster

test-monitoring:
	@scripts/provide build monitoring
	go test -count 1 -v -tags full $(ARGS) ./test/monitoring

test-stock:
	@scripts/provide build test
	go test -p 1 -count 1 -tags full -run Stock $(ARGS) ./test/nullverbs ./test/commands

# The matrix that test-host runs on the system's rdma-core, on the newest that conda-forge has.
RDMA_CORE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bandscope/rdma-core
test-providers:
	@scripts/provide build test
	@test/fakekernel/install-rdma-core '$(RDMA_CORE)'
	go test -count 1 $(ARGS) ./test/fakekernel -rdma-core '$(RDMA_CORE)'

GPU_HEADERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bandscope/gpu-headers
test-gpu-headers:
	@scripts/provide build
	@test/gpu/check-headers '$(GPU_HEADERS)'

test-hardware: build
	PATH='$(CURDIR)/bin':"$$PATH" go test -count 1 -v -tags full $(ARGS) ./test/hardware -device '$(DEVICE)' -peer '$(PEER)'

test-lab:
	@scripts/provide build test lab
	@scripts/test lab -- $(ARGS)

test-install:
	@scripts/provide build install
	test/install/check $(ARGS)

# About 50 minutes. Each part ends by itself, and its timeout is only the backstop.
soak:
	@scripts/provide build test lab
	go test -count 1 -v -tags full -timeout 50m ./test/soak
	go test -count 1 -v -timeout 10m -run Besieged ./test/commands -siege 2m
	go test -count 1 -v -tags full -timeout 60m ./test/soak/lab

lint:
	@scripts/provide build lint
	@scripts/lint

lab: build
	@scripts/provide lab
	@test/lab/console bin/bandscope $(ARGS)

bench: build
	@scripts/provide bench
	go run ./test/bench $(ARGS)

bench-lab:
	@scripts/provide build test lab
	go test -count 1 -v $(ARGS) ./test/bench/lab

# The README's picture.
picture: build
	@scripts/provide picture
	scripts/picture bin/bandscope docs/console.png

clean:
	rm -rf bin build
