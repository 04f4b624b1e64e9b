package cluster

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Adoption lets a cluster take over a set that is in its way, for as long as that holds exactly From.
// It counts only in a run that allows it, since a spec alone never takes over a record.
type Adoption struct {
	Name, Type string
	// From has the set's canonical values in order, or an alias's host.
	From []string
}

var errNoFrom = errors.New("give the values that the set holds now")

func readAdoption(given yamldoc.Field) Adoption {
	given.Only("name", "type", "from")
	adoption := Adoption{
		Name: yamldoc.Required(given.Get("name"), parseAdoptedName),
		Type: yamldoc.Required(given.Get("type"), parseAdoptedType),
	}
	if adoption.Type == "" {
		return adoption
	}
	adoption.From = lists.SortedSet(yamldoc.Each(given.Get("from"), adoption.parseValue))
	if len(adoption.From) == 0 {
		given.Get("from").Check(errNoFrom)
	}
	return adoption
}

func (n normalizer) adoptions(given []Adoption) []Adoption {
	var adoptions []Adoption
	for i, adoption := range given {
		field := fmt.Sprintf("Adopt[%d]", i)
		adoption.Name = n.value(field+".Name", adoption.Name, parseAdoptedName)
		adoption.Type = n.value(field+".Type", adoption.Type, parseAdoptedType)
		if adoption.Type != "" {
			adoption.From = lists.SortedSet(n.values(field+".From", adoption.From, adoption.parseValue))
		}
		if len(adoption.From) == 0 {
			n.check(field+".From", errNoFrom)
		}
		adoptions = append(adoptions, adoption)
	}
	return adoptions
}

func parseAdoptedName(text string) (string, error) {
	name, err := dnsname.ParseOwner(text)
	if err == nil && strings.HasPrefix(name, "_dnsctl.") {
		return "", errors.New("a spec cannot adopt an inventory")
	}
	return name, err
}

func (a Adoption) parseValue(text string) (string, error) {
	value, err := rdata.Parse(a.Type, text)
	if err == nil || a.Type != "A" && a.Type != "AAAA" {
		return value, err
	}
	if host, notHost := rdata.ParseHost(text); notHost == nil {
		return dnsprovider.Alias{DNSName: host}.Host(), nil
	}
	return "", err
}
