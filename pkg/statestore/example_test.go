package statestore_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/statestore"
)

// A ClusterDNS is laid over the store's Cluster of the same name.
func ExampleRead() {
	stored, err := statestore.Read(context.Background(), "file://testdata/store", statestore.Options{})
	if err != nil {
		log.Fatal(err)
	}
	overlay := "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, spec: {owner: platform}}"
	specs, _, err := cluster.Input{Stored: stored, Paths: []string{"-"}, Stdin: strings.NewReader(overlay)}.Load()
	if err != nil {
		log.Fatal(err)
	}
	for _, spec := range specs {
		fmt.Println(spec.Name, spec.Zone.Name, spec.Owner)
	}
	// Output: c1.example.com example.com platform
}
