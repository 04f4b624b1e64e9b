# build, test and demo need only Go and make. e2e also needs micromamba.
TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
CONDA := $(TOOLS)/conda
CONDA_PACKAGES := moto flask flask-cors etcd kubernetes-server

.PHONY: build coredns test e2e demo lint clean

build:
	go build -o bin/dnsctl ./cmd/dnsctl

coredns:
	go build -C test -o ../bin/coredns ./coredns

test: build coredns
	go test ./...
	go test -C test -count=1 -parallel=8 ./...

e2e: build coredns $(CONDA)/.installed
	PATH="$(CONDA)/bin:$$PATH" go test -C test -count=1 -tags e2e -run '^TestE2E' ./...

demo: build coredns
	@go run -C test ./demo

lint: $(LINT)
	go vet ./...
	$(LINT) run ./...
	cd test && $(LINT) run ./...

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(CONDA)/.installed: Makefile
	micromamba create --yes --quiet --prefix "$(CONDA)" --override-channels --channel conda-forge $(CONDA_PACKAGES)
	touch "$@"

clean:
	rm -rf bin .tools
