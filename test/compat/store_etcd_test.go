//go:build compat

package compat

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// etcdKeys is a path of its own in an etcd that the tests share.
type etcdKeys struct {
	t                *testing.T
	client           *clientv3.Client
	endpoint, prefix string
}

func newEtcd(t *testing.T, endpoint string) store {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{endpoint}, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return etcdKeys{t, client, endpoint, "/" + strings.ToLower(rand.Text())}
}

func (s etcdKeys) url() string { return "coredns+etcd://" + s.endpoint + s.prefix }
func (etcdKeys) env() []string { return nil }

// keyOf returns the directory of a name's keys.
func (s etcdKeys) keyOf(name string) string {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	return s.prefix + "/" + strings.Join(labels, "/")
}

// records reads the keys NAME/-dnsctl-TYPE-0001 and on, which docs/coredns-etcd.md describes.
func (s etcdKeys) records(zone string) []string {
	var records []string
	for key, text := range s.content() {
		var value struct {
			Host, Text, Group, Dnsctl   string
			TTL, Priority, Weight, Port int
		}
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			s.t.Fatalf("%s: %v", key, err)
		}
		typeAndNumber, isValue := strings.CutPrefix(path.Base(key), "-dnsctl-")
		if !isValue || value.Dnsctl != "record" || !strings.HasPrefix(key, s.keyOf(zone)+"/") {
			continue
		}
		if path.Dir(key) != s.keyOf(value.Group) {
			s.t.Fatalf("%s has the group %q", key, value.Group)
		}

		recordType, _, _ := strings.Cut(strings.ToUpper(typeAndNumber), "-")
		data := value.Host
		switch recordType {
		case "CNAME":
			data += "."
		case "TXT":
			data = fmt.Sprintf("%q", value.Text)
		case "SRV":
			data = fmt.Sprintf("%d %d %d %s.", value.Priority, value.Weight, value.Port, value.Host)
		}
		records = append(records, fmt.Sprintf("%s. %d %s %s", value.Group, value.TTL, recordType, data))
	}
	return records
}

func (s etcdKeys) content() map[string]string {
	reply, err := s.client.Get(s.t.Context(), s.prefix+"/", clientv3.WithPrefix())
	if err != nil {
		s.t.Fatal(err)
	}
	content := map[string]string{}
	for _, pair := range reply.Kvs {
		content[string(pair.Key)] = string(pair.Value)
	}
	return content
}

func (s etcdKeys) replacePlaceholder(name, address string) {
	key := s.keyOf(name) + "/-dnsctl-a-0001"
	if _, err := s.client.Put(s.t.Context(), key, strings.Replace(s.content()[key], "203.0.113.123", address, 1)); err != nil {
		s.t.Fatal(err)
	}
}
