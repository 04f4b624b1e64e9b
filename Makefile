# build, test, demo and dist need only Go and make. docs/testing.md says what the others need.
TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff
CONDA := $(TOOLS)/conda
CONDA_PACKAGES := moto flask flask-cors etcd kubernetes-server kubernetes-client
# OpenTofu's providers take 1.5 GB, so they have a prefix of their own.
TOFU := $(TOOLS)/tofu
TOFU_PACKAGES := opentofu terraform-provider-aws terraform-provider-google
VERSION ?= $(shell git describe --tags --always --dirty)
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME ?= 3m
HISTORIES ?= 1000
WORLDS ?= 5000
SEEDS ?= 2000

# The commit of every release. make compat holds the checkout to each of them.
RELEASES := 83418ef
RELEASE_DIRS := $(RELEASES:%=$(TOOLS)/dnsctl-%)

.PHONY: build coredns test race e2e tofu compat demo live lint docs soak fuzz bench dist clean

# The tag leaves out gRPC's trace pages, and so lets the linker drop unused methods.
build:
	go build -tags grpcnotrace -o bin/dnsctl ./cmd/dnsctl

coredns:
	go build -C test -o ../bin/coredns ./coredns

test: build coredns
	go test ./...
	go test -C test -count=1 -parallel=8 ./...

race:
	go test -race ./...

e2e: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -count=1 -timeout=40m -tags e2e -run '^TestE2E' ./...

tofu: build $(CONDA)/.installed $(TOFU)/.installed
	PATH="$(TOFU)/bin:$(CONDA)/bin:$$PATH" go test -C test -count=1 -timeout=20m -tags tofu ./tofu

compat: build coredns $(APIDIFF) $(RELEASE_DIRS:%=%/bin/dnsctl) $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -count=1 -parallel=4 -timeout=20m -tags compat ./compat $(COMPATFLAGS) \
	  -apidiff="$(APIDIFF)" $(RELEASE_DIRS:%=-release="%")

demo: build coredns
	@go run -C test ./demo

# argument is a variable of make's command line, quoted for the shell. One from the environment does not count.
argument = '$(if $(filter command,$(origin $1)),$(subst ','\'',$(value $1)))'
unexport PROVIDER ZONE

# This writes to a real zone. The @ keeps the URL, which may name an account, out of the output.
live:
	go build -C test -o ../bin/live ./live
	@exec bin/live $(call argument,PROVIDER) $(call argument,ZONE)

lint: $(LINT)
	go vet ./...
	$(LINT) run ./...
	cd test && $(LINT) run ./...

docs:
	go test ./cmd/dnsctl -run TestCommandPagesAreCurrent -update

soak: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -v -count=1 -parallel=8 -timeout=0 -tags e2e -run 'Model' . -histories=$(HISTORIES)
	go test -C test -v -count=1 -timeout=0 -tags e2e ./worlds -worlds=$(WORLDS)
	go test -C test -v -count=1 -timeout=0 -tags e2e -run '^TestDeadNamesAgainstUnbound$$' .
	go test -C test -v -count=1 -timeout=0 -tags e2e ./surprise -seeds=$(SEEDS)

# By default Go spends up to a minute on shortening each input that reaches new code, and so tries few others.
fuzz:
	for package in $$(grep -rl --include='*_test.go' --exclude-dir='.?*' '^func Fuzz' . | xargs -n1 dirname | sort -u); do \
	  targets=$$(go test -C $$package -list '^Fuzz') || { echo "$$targets"; exit 1; }; \
	  for target in $$(echo "$$targets" | grep '^Fuzz'); do \
	    go test -C $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit 1; \
	  done; \
	done

bench: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go run -C test ./bench $(BENCHFLAGS)
	PATH="$(CONDA)/bin:$$PATH" go run -C test ./grid $(GRIDFLAGS)
	go test -C test -run '^$$' -bench 'Validate(Healthy|Silent)' -benchtime 3x .
	go test -C test -run '^$$' -bench 'Validate(Wait|Wide|Cloud)' -benchtime 1x -timeout=20m .
	go test -C test -run '^$$' -bench BIND -benchtime 21x .

dist:
	go run ./internal/cmd/dist -version "$(VERSION)" -out "$(DIST)" -platforms "$(PLATFORMS)"

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(APIDIFF):
	GOBIN="$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# A release's source, with its binary.
$(TOOLS)/dnsctl-%/bin/dnsctl:
	@git cat-file -e '$*^{commit}' || { echo "The released commit $* is not in this clone. Try git fetch --unshallow." >&2; exit 1; }
	mkdir -p "$(@D)"
	git archive --output "$(@D)/source.tar" $*
	tar -x -f "$(@D)/source.tar" -C "$(TOOLS)/dnsctl-$*"
	rm "$(@D)/source.tar"
	go build -C "$(TOOLS)/dnsctl-$*" -buildvcs=false -o bin/dnsctl ./cmd/dnsctl

$(CONDA)/.installed: Makefile
	micromamba create --yes --quiet --prefix "$(CONDA)" --override-channels --channel conda-forge $(CONDA_PACKAGES)
	touch "$@"

$(TOFU)/.installed:
	micromamba create --yes --quiet --prefix "$(TOFU)" --override-channels --channel conda-forge $(TOFU_PACKAGES)
	touch "$@"

clean:
	rm -rf bin dist .tools
