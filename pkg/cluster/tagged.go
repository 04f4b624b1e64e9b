package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// AWS's limits on a tag, in characters.
const (
	maxTagKey   = 128
	maxTagValue = 256
)

// TaggedLoadBalancer is the one AWS load balancer that has all of these Tags.
type TaggedLoadBalancer struct {
	Tags map[string]string
	// TagKeys are further tags that it has, with any value.
	TagKeys []string
	// Region defaults to that of the cluster's cloud URL, then of its kops manifest, then of the AWS configuration.
	Region string
}

var (
	errNoTags       = errors.New("give at least one tag")
	errTagsNotAlone = errors.New("a target is addresses, a host name or a load balancer's tags, and not two of these")
)

func readTagged(given yamldoc.Field) *TaggedLoadBalancer {
	given.Only("tags", "region")
	tagged := &TaggedLoadBalancer{Tags: map[string]string{}, Region: yamldoc.Optional(given.Get("region"), parseRegion, "")}
	for _, e := range given.Get("tags").Distinct() {
		key := e.Key.Text()
		// A value that a template left out must not pass for an empty one.
		tagged.Tags[key] = yamldoc.Required(e.Value, func(value string) (string, error) { return value, checkTag(key, value) })
	}
	if len(tagged.Tags) == 0 {
		given.Get("tags").Check(errNoTags)
	}
	return tagged
}

func (n normalizer) tagged(field string, given TaggedLoadBalancer) *TaggedLoadBalancer {
	if len(given.Tags) == 0 {
		n.check(field+".Tags", errNoTags)
	}
	for _, key := range slices.Sorted(maps.Keys(given.Tags)) {
		n.check(field+".Tags", checkTag(key, given.Tags[key]))
	}
	for _, key := range given.TagKeys {
		n.check(field+".TagKeys", checkTag(key, ""))
	}
	return &TaggedLoadBalancer{
		Tags: maps.Clone(given.Tags), TagKeys: lists.SortedSet(given.TagKeys),
		Region: n.optional(field+".Region", given.Region, parseRegion),
	}
}

func checkTag(key, value string) error {
	switch {
	case key == "" || utf8.RuneCountInString(key) > maxTagKey || utf8.RuneCountInString(value) > maxTagValue:
		return fmt.Errorf("a tag has a key of 1 to %d characters, and a value of at most %d", maxTagKey, maxTagValue)
	case strings.ContainsFunc(key+value, unicode.IsControl):
		return errors.New("a tag has no control characters")
	}
	return nil
}

func parseRegion(text string) (string, error) {
	return text, providerurl.CheckRegion(text)
}

func parseCloudURL(text string) (string, error) {
	_, err := providerurl.ParseCloud(text)
	return strings.TrimSpace(text), err
}

// AWSRegion returns the region of the CloudURL, or else of a kops cluster on AWS, or "".
func (s Spec) AWSRegion() string {
	// A URL that is absent or malformed has no options.
	url, _ := providerurl.ParseCloud(s.CloudURL)
	if region := url.Options["region"]; region != "" || s.Cloud.Name != "aws" {
		return region
	}
	return s.Cloud.Region
}
