package connect_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
)

// choosers are the fields of a Spec that can choose a connection, a role or a file.
var choosers = map[string]struct {
	set func(*cluster.Spec)
	// pattern allows what set chose.
	pattern string
	// pin are options that win over the field.
	pin connect.Options
	// isFreeWithProvider is for the fields that worked beside Options.Provider before there was Options.Allow. No new one may have it.
	isFreeWithProvider bool
}{
	"Provider": {func(s *cluster.Spec) { s.Provider = "coredns+file://z" }, "coredns+file://*", connect.Options{Provider: files}, true},
	"Zone.DelegateFrom": {
		func(s *cluster.Spec) { s.Zone.DelegateFrom = "route53://?role=r" }, "route53://?role=r", connect.Options{Parent: files}, true,
	},
	"Cloud.Name": {func(s *cluster.Spec) { s.Provider, s.Cloud.Name = "", "aws" }, "route53", connect.Options{Provider: files}, true},
	"Cloud.Project": {
		func(s *cluster.Spec) { s.Provider, s.Cloud = "", cluster.Cloud{Name: "gce", Project: "p"} }, "clouddns://p",
		connect.Options{Provider: files}, true,
	},
	"ReverseProvider": {
		func(s *cluster.Spec) { s.ReverseProvider = "route53://?role=r" }, "route53://?role=r",
		connect.Options{ReverseProvider: files}, false,
	},
	"CloudURL": {func(s *cluster.Spec) { s.CloudURL = "aws://?role=r" }, "aws://?role=r", connect.Options{Cloud: "aws://"}, false},
}

// harmless are the other fields that hold text. A region or an id picks among what the run's
// credentials already reach. The fields of a target are listed once, under Target.
const harmless = `Name Source Unpublished Owner Placeholders Cloud.Region
	Zone.ID Zone.Name Zone.Networks.ID Zone.Networks.Region Zone.NameServers
	API.PublicName API.InternalName API.AliasZoneID Target.Host Target.LoadBalancer.Tags Target.LoadBalancer.Region
	Kops.LoadBalancer.Class Kops.BastionName Kops.UnconfirmedBastionName Kops.ControllerName Kops.Etcd.Name Kops.Publisher
	Records.Name Records.Source Records.AliasZoneID Records.Type Records.Values Adopt.Name Adopt.Type Adopt.From
	Kubelet.ClusterDomain Kubelet.ClusterDNS Kubelet.ServiceCIDR Installer.Kind Installer.Name Target.LoadBalancer.TagKeys`

// textFields returns the path of each exported field that is not merely a number, a switch or an address.
func textFields(path string, of reflect.Type) []string {
	if of == reflect.TypeFor[cluster.Target]() {
		path = "Target"
	}
	switch of.Kind() {
	case reflect.Bool, reflect.Uint32, reflect.Int:
		return nil
	case reflect.Pointer, reflect.Slice:
		return textFields(path, of.Elem())
	case reflect.Map:
		return append(textFields(path, of.Elem()), path)
	case reflect.Struct:
		var paths []string
		for _, field := range reflect.VisibleFields(of) {
			if field.IsExported() {
				paths = append(paths, textFields(strings.TrimPrefix(path+"."+field.Name, "."), field.Type)...)
			}
		}
		return paths
	}
	return []string{path}
}

func TestEveryFieldThatChoosesIsHeldToTheAllowList(t *testing.T) {
	fields, listed := textFields("", reflect.TypeFor[cluster.Spec]()), strings.Fields(harmless)
	for field := range choosers {
		listed = append(listed, field)
	}
	for _, field := range fields {
		if !slices.Contains(listed, field) {
			t.Errorf("can Spec.%s choose a connection, a role or a file? Add it to choosers, or else to harmless", field)
		}
	}
	for _, field := range listed {
		if !slices.Contains(fields, field) {
			t.Errorf("a Spec has no %s", field)
		}
	}

	for field, chooser := range choosers {
		t.Run(field, func(t *testing.T) {
			aws := startAWS(t)
			spec := literal("c1.example.com", files)
			chooser.set(&spec)
			expect := func(when string, isAllowed bool, opts connect.Options, patterns ...string) {
				t.Helper()
				if len(patterns) > 0 {
					opts.Allow = orPanic(connect.Allow(patterns...))
				}
				_, err := newSession(t, opts).Clusters(t.Context(), []cluster.Spec{spec})
				if isAllowed && err != nil || !isAllowed && !errors.Is(err, connect.ErrNotAllowed) {
					t.Errorf("%s: %v", when, err)
				}
			}
			expect("with no limit", true, connect.Options{})
			expect("with its pattern", true, connect.Options{}, files, chooser.pattern)
			expect("without its pattern", false, connect.Options{}, files)
			expect("with an empty list", false, connect.Options{Allow: orPanic(connect.Allow())})
			expect("overridden", true, chooser.pin, files)
			expect("with a pinned provider", chooser.isFreeWithProvider, connect.Options{Provider: files})
			expect("with a pinned provider and its pattern", true, connect.Options{Provider: files}, chooser.pattern)
			if calls := aws.TakeCalls(); len(calls) > 0 {
				t.Errorf("requests were made: %v", calls)
			}
		})
	}
}

func TestNoPatternAllowsAnEndpoint(t *testing.T) {
	startAWS(t)
	session := newSession(t, connect.Options{Allow: orPanic(connect.Allow("clouddns://*?endpoint=*"))})
	_, err := session.Clusters(t.Context(), []cluster.Spec{literal("c1.example.com", withEndpoint)})
	if !mentions(err, "endpoint is taken only") {
		t.Error(err)
	}
}

func TestWhatASpecMayDoWithATSIGKey(t *testing.T) {
	const server, withKey = "rfc2136://127.0.0.1:1", "rfc2136://127.0.0.1:1?keyFile=keys/a"
	onlyServer, anyKey := orPanic(connect.Allow(server)), orPanic(connect.Allow(server+"?keyFile=keys/*"))
	for name, c := range map[string]struct {
		opts                   connect.Options
		provider, delegateFrom string
		isAllowed              bool
	}{
		"a server":                   {provider: server, isAllowed: true},
		"a key file":                 {provider: withKey},
		"an unlisted key file":       {opts: connect.Options{Allow: onlyServer}, provider: withKey},
		"a listed key file":          {opts: connect.Options{Allow: anyKey}, provider: withKey, isAllowed: true},
		"a key file from the option": {opts: connect.Options{Provider: withKey}, isAllowed: true},
		"a parent's key file":        {provider: files, delegateFrom: withKey},
		"a parent in a pinned run":   {opts: connect.Options{Provider: files}, delegateFrom: server},
		"a listed parent":            {opts: connect.Options{Provider: files, Allow: onlyServer}, delegateFrom: server, isAllowed: true},
	} {
		t.Run(name, func(t *testing.T) {
			startAWS(t)
			spec := literal("c1.example.com", c.provider)
			spec.Zone.DelegateFrom = c.delegateFrom
			_, err := newSession(t, c.opts).Clusters(t.Context(), []cluster.Spec{spec})
			if c.isAllowed && err != nil || !c.isAllowed && !errors.Is(err, connect.ErrNotAllowed) {
				t.Error(err)
			}
		})
	}
}
