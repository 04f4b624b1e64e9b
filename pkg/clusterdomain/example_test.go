package clusterdomain_test

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/clusterdomain"
)

// An operator can put its own setting before the other sources.
func ExampleFirst() {
	setting := clusterdomain.Source{Name: "setting", Find: func(context.Context) (clusterdomain.Answer, error) {
		return clusterdomain.Answer{Domain: "Corp.Example.", Detail: "the operator's configuration"}, nil
	}}
	result, err := clusterdomain.First(context.Background(), setting, clusterdomain.ResolvConf("/etc/resolv.conf"))
	fmt.Println(result.Domain, result.Source, err)
	// Output: corp.example setting <nil>
}
