package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// sourced is a task and the place in the input that asked for it.
type sourced struct {
	*DNSName
	source string
}

// add takes the tasks unless they contradict the earlier ones. A repeat of a task is passed over.
func (b *builder) add(source string, tasks []DNSName) error {
	for i, task := range tasks {
		if err := checkTask(task); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		repeated := false
		for _, other := range b.byName[task.Name] {
			switch {
			case other.Type == task.Type && other.TTL == task.TTL && other.Target.Equal(task.Target):
				repeated = true
			case other.Type == task.Type:
				return fmt.Errorf("%s: %s %s is also given at %s; a name and type have one TTL and one list of values",
					source, task.Name, task.Type, other.source)
			case other.Type == "CNAME" || task.Type == "CNAME":
				return fmt.Errorf("%s: %s would hold a %s record and the %s record from %s, but a CNAME stands alone",
					source, task.Name, task.Type, other.Type, other.source)
			}
		}
		if !repeated {
			b.names = append(b.names, task)
			b.byName[task.Name] = append(b.byName[task.Name], sourced{&tasks[i], source})
		}
	}
	return nil
}

// Equal reports whether two targets of one cluster are the same.
func (t Target) Equal(other Target) bool {
	return slices.Equal(t.Values, other.Values) && t.LoadBalancer == other.LoadBalancer &&
		t.Hostname == other.Hostname && t.AliasZoneID == other.AliasZoneID &&
		maps.Equal(t.Tags, other.Tags) && slices.Equal(t.TagKeys, other.TagKeys) && t.Region == other.Region
}

func checkTask(task DNSName) error {
	switch {
	case strings.HasPrefix(task.Name, InventoryName("")):
		return fmt.Errorf("%s: names that start with _dnsctl hold dnsctl's inventory", task.Name)
	case task.Target.Hostname == task.Name, task.Type == "CNAME" && slices.Contains(task.Target.Values, task.Name):
		return fmt.Errorf("%s points at itself", task.Name)
	case precreate.Value(task.Type) != "" && slices.Contains(task.Target.Values, precreate.Value(task.Type)):
		return fmt.Errorf("%s: %s is the placeholder address; list the name under spec.placeholders instead",
			task.Name, precreate.Value(task.Type))
	}
	return nil
}

// checkImpliedName catches a name that was put together from valid parts and is not valid itself.
func checkImpliedName(name string, spec cluster.Spec) error {
	if _, err := dnsname.Parse(name); err != nil {
		return fmt.Errorf("%s: %w", spec.Source, err)
	}
	return nil
}

// CheckZone says why the cluster's records could never resolve from the zone of this name.
func CheckZone(spec cluster.Spec, tasks Tasks, zone string) error {
	var outside []string
	for _, endpoint := range spec.Endpoints() {
		outside = append(outside, endpoint.Name)
	}
	for _, task := range tasks.Names {
		if task.Type == "CNAME" && task.Name == zone {
			return fmt.Errorf("%s: %s would be a CNAME at the top of its zone, which DNS forbids; give it addresses",
				spec.SourceOf(zone), zone)
		}
		outside = append(outside, task.Name)
	}
	outside = slices.DeleteFunc(outside, func(name string) bool { return dnsname.Within(name, zone) })
	if len(outside) == 0 {
		return nil
	}
	outside = lists.SortedSet(outside)
	const shown = 3
	if len(outside) > shown {
		outside = append(outside[:shown], fmt.Sprintf("and %d more", len(outside)-shown))
	}
	return fmt.Errorf("%s: outside the zone %s, where they could never resolve: %s; "+
		"every name is a full name, and --dns-zone picks another zone", spec.SourceOf(outside[0]), zone, strings.Join(outside, ", "))
}
