# build, test, demo and dist need only Go and make. docs/testing.md says what the others need.
TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
CONDA := $(TOOLS)/conda
CONDA_PACKAGES := moto flask flask-cors etcd kubernetes-server kubernetes-client
VERSION ?= $(shell git describe --tags --always --dirty)
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME ?= 3m
HISTORIES ?= 1000

.PHONY: build coredns test race e2e demo lint docs soak fuzz bench dist clean

build:
	go build -o bin/dnsctl ./cmd/dnsctl

coredns:
	go build -C test -o ../bin/coredns ./coredns

test: build coredns
	go test ./...
	go test -C test -count=1 -parallel=8 ./...

race:
	go test -race ./...

e2e: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -count=1 -timeout=40m -tags e2e -run '^TestE2E' ./...

demo: build coredns
	@go run -C test ./demo

lint: $(LINT)
	go vet ./...
	$(LINT) run ./...
	cd test && $(LINT) run ./...

docs:
	go test ./cmd/dnsctl -run TestCommandPagesAreCurrent -update

soak: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -v -count=1 -timeout=0 -tags e2e -run 'Model' . -histories=$(HISTORIES)

fuzz:
	for package in internal/text/corefile internal/service/providerurl internal/text/zonetext pkg/plan; do \
	  for target in $$(go test -list '^Fuzz' ./$$package | grep '^Fuzz'); do \
	    go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) ./$$package || exit 1; \
	  done; \
	done

bench: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go run -C test ./bench $(BENCHFLAGS)
	go test -C test -run '^$$' -bench Validate -benchtime 3x .

dist:
	go run ./internal/cmd/dist -version "$(VERSION)" -out "$(DIST)" -platforms "$(PLATFORMS)"

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(CONDA)/.installed: Makefile
	micromamba create --yes --quiet --prefix "$(CONDA)" --override-channels --channel conda-forge $(CONDA_PACKAGES)
	touch "$@"

clean:
	rm -rf bin dist .tools
