package clusterdomain

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

const (
	resolvConfSource = "resolv-conf"
	maxResolvConf    = 64 << 10
)

// ResolvConf is the source "resolv-conf" for a file. A program that runs in a pod can give its own
// /etc/resolv.conf, and needs no rights.
func ResolvConf(path string) Source {
	return Source{Name: resolvConfSource, Find: func(context.Context) (Answer, error) {
		file, err := os.Open(path)
		if err != nil {
			return Answer{}, err
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxResolvConf+1))
		if err != nil {
			return Answer{}, err
		}
		if len(content) > maxResolvConf {
			return Answer{}, fmt.Errorf("%s is larger than the limit of %d KiB", path, maxResolvConf>>10)
		}
		return fromResolvConf(path, string(content)), nil
	}}
}

func fromResolvConf(where, content string) Answer {
	search := searchList(content)
	if len(search) == 0 {
		return Answer{Detail: where + " has no search line"}
	}
	if domain := searchDomain(search); domain != "" {
		return Answer{Domain: domain, Detail: "the search line of " + where}
	}
	return Answer{Detail: fmt.Sprintf("the search line of %s lists no domain D together with svc.D: %.300s",
		where, strings.Join(search, " "))}
}

// searchList returns the last search line's domains, as resolvers do.
func searchList(content string) []string {
	var search []string
	for line := range strings.FieldsFuncSeq(content, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		if words := strings.Fields(line); len(words) > 1 && strings.EqualFold(words[0], "search") {
			search = words[1:]
		}
	}
	for i, name := range search {
		search[i] = dnsname.Canonical(name)
	}
	return search
}

func searchDomain(search []string) string {
	// The kubelet writes NAMESPACE.svc.D svc.D D. That order decides where two domains fit, as they
	// do in a namespace called svc.
	for i := 2; i < len(search); i++ {
		if search[i-1] == "svc."+search[i] && dnsname.Parent(search[i-2]) == search[i-1] {
			return search[i]
		}
	}
	sorted := slices.Sorted(slices.Values(search))
	for _, name := range search {
		domain, ok := strings.CutPrefix(name, "svc.")
		if _, listed := slices.BinarySearch(sorted, domain); ok && listed {
			return domain
		}
	}
	return ""
}
