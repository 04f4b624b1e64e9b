package clouddns

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// CheckZone implements dnsprovider.ZoneCreator.
func (*Provider) CheckZone(_ context.Context, zone dnsprovider.NewZone) error {
	for _, network := range zone.Networks {
		if _, err := encodeNetwork(network); err != nil {
			return err
		}
	}
	return nil
}

func encodeNetwork(network dnsprovider.Network) (*dns.ManagedZonePrivateVisibilityConfigNetwork, error) {
	if !strings.HasPrefix(network.ID, "projects/") {
		return nil, fmt.Errorf("a zone on Cloud DNS can be attached only to projects/PROJECT/global/networks/NAME, not to %s", network.ID)
	}
	return &dns.ManagedZonePrivateVisibilityConfigNetwork{NetworkUrl: "https://www.googleapis.com/compute/v1/" + network.ID}, nil
}

// resourceName follows from the zone alone. It is unique in a project, so two runs at once, or one
// whose reply was lost, cannot make two zones. The hash tells a-b.c from a.b-c.
func resourceName(zone dnsprovider.NewZone) string {
	readable := strings.NewReplacer(".", "-", "_", "-").Replace(zone.Name)
	identity := sha256.Sum256(fmt.Append(nil, zone.Name, zone.Private))
	return fmt.Sprintf("dnsctl-%.47s-%x", readable, identity[:4])
}

// CreateZone implements dnsprovider.ZoneCreator.
func (p *Provider) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	existing, err := p.Zones(ctx, dnsprovider.ZoneQuery{Name: zone.Name})
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	same := lists.Find(existing, func(other dnsprovider.Zone) bool { return other.Private == zone.Private && other.Unusable == "" })
	if same != nil {
		return *same, nil
	}
	wanted, err := encodeZone(zone)
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	ctx, sent := delivery.Track(ctx)
	created, err := gcpclient.Call(ctx, "dns.managedZones.create", gcpclient.Transient, func() (*dns.ManagedZone, error) {
		return requireZone(p.service.ManagedZones.Create(p.project, wanted).Context(ctx).Do())
	})
	if err == nil {
		return decodeZone(created), nil
	}
	// It may have landed on an earlier attempt, or been made by another run.
	if found, _ := p.managedZone(ctx, wanted.Name); found != nil && found.DnsName == wanted.DnsName {
		return decodeZone(found), nil
	}
	return dnsprovider.Zone{}, sent.Mark(err)
}

func encodeZone(zone dnsprovider.NewZone) (*dns.ManagedZone, error) {
	managed := &dns.ManagedZone{Name: resourceName(zone), DnsName: zone.Name + ".", Description: zonemark.Text(zone), Visibility: "public"}
	if !zone.Private {
		return managed, nil
	}
	config := &dns.ManagedZonePrivateVisibilityConfig{}
	for _, network := range zone.Networks {
		encoded, err := encodeNetwork(network)
		if err != nil {
			return nil, err
		}
		config.Networks = append(config.Networks, encoded)
	}
	managed.Visibility, managed.PrivateVisibilityConfig = "private", config
	return managed, nil
}

// AttachNetwork implements dnsprovider.NetworkAttacher. The API replaces the whole list and has no
// precondition, so the list is read just before, and again after until it has the network.
func (p *Provider) AttachNetwork(ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network) error {
	encoded, err := encodeNetwork(network)
	if err != nil {
		return err
	}
	const maxPatches = 5
	patches := 0
	var failure error
	ctx, sent := delivery.Track(ctx)
	err = poll.Until(ctx, network.ID+" to be attached", func() (bool, error) {
		managed, err := p.managedZone(ctx, zone.ID)
		if managed == nil {
			return false, cmp.Or(err, fmt.Errorf("the zone %s has just been deleted", zone.ID))
		}
		if slices.Contains(decodeZone(managed).Networks, network) {
			return true, nil
		}
		// A patch that is still throttled has waited out the quota's minute already.
		refused := failure != nil && (!gcpclient.Transient(failure) || gcpclient.Throttled(failure))
		if refused || patches == maxPatches {
			return false, cmp.Or(failure, fmt.Errorf("%s does not stay attached to %s", network.ID, zone.ID))
		}
		patches++
		config := cmp.Or(managed.PrivateVisibilityConfig, &dns.ManagedZonePrivateVisibilityConfig{})
		config.Networks = append(config.Networks, encoded)
		// After a failure the list may be stale, so the next try starts with the read.
		failure = p.patchZone(ctx, managed.Name, dns.ManagedZone{PrivateVisibilityConfig: config}, gcpclient.Throttled)
		return false, nil
	})
	return sent.Mark(err)
}

// Contents implements dnsprovider.ZoneDeleter.
func (p *Provider) Contents(ctx context.Context, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	sets, err := p.Below(ctx, zone, zone.Name, limit+2)
	return zonemark.WithoutRequired(zone, sets), err
}

// DeleteZone implements dnsprovider.ZoneDeleter. Cloud DNS itself refuses a zone that is not empty.
func (p *Provider) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	if !zone.Marked {
		return dnsprovider.Receipt{}, fmt.Errorf("dnsctl did not create the zone %s", zone.Name)
	}
	ctx, sent := delivery.Track(ctx)
	_, err := gcpclient.Call(ctx, "dns.managedZones.delete", gcpclient.Transient, func() (struct{}, error) {
		return struct{}{}, p.service.ManagedZones.Delete(p.project, zone.ID).Context(ctx).Do()
	})
	if gcpclient.Status(err) == http.StatusNotFound {
		return dnsprovider.Receipt{}, nil
	}
	return dnsprovider.Receipt{}, sent.Mark(err)
}
