package zonefile

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// ReviewServing implements dnsprovider.ServingReviewer.
func (p *Provider) ReviewServing(ctx context.Context, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	v := p.view(ctx)
	config, err := v.config()
	if err != nil && query.Zone.ID != "" && !query.IsDeleted && !errors.Is(err, plainfile.ErrSpecial) {
		// A change to records needs no Corefile, and its user may have no right to read one.
		warning := fmt.Sprintf("dnsctl could not check that CoreDNS serves the names in %s: %v", query.Zone.Name, err)
		return dnsprovider.ServingReview{Warnings: []string{warning}}, nil
	}
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	if query.IsDeleted {
		return v.reviewDeletion(config, query)
	}
	id, created := query.Zone.ID, query.NewZones
	if id == "" {
		id, created = query.Zone.Name+".zone", append([]string{query.Zone.Name}, created...)
	}
	var blocks []corefile.Block
	for _, zone := range created {
		// Planning a zone reports a block that cannot be made.
		if block, err := p.blockFor(config.index().Around(zone), zone); err == nil {
			blocks = append(blocks, block)
		}
	}
	before := config.index().Around(query.Zone.Name)
	server := serving.CoreDNS{Before: before, After: before.With(blocks...), Disk: disk{p}, Parsed: &v.above, Listed: &v.listed}
	// The review may parse the file of a zone above.
	review, err := cancellable.Run(ctx, func() (dnsprovider.ServingReview, error) { return server.Review(query, p.servedFile(id)), nil })
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	// This is no refusal, since a CoreDNS that was built by hand may have other plugins.
	if err := before.CheckPlugins(p.settings); err != nil && query.Zone.ID == "" {
		review.Warnings = append(review.Warnings, err.Error())
	}
	return review, nil
}

func (v *view) reviewDeletion(config *loaded, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	server := serving.CoreDNS{Before: config.Config, Disk: disk{v.Provider}, Parsed: &v.above, Listed: &v.listed}
	if _, isPlain := config.draft().TryRemove(query.Zone.Name); isPlain {
		server.Before = config.index().Around(query.Zone.Name)
		server.After.Servers = v.otherUsers(config, query.Zone)
		return server.Review(query, v.servedFile(query.Zone.ID)), nil
	}
	if err := config.draft().CheckRemove(query.Zone.Name); err != nil {
		return dnsprovider.ServingReview{}, err
	}
	main := config.Files[0]
	text, err := corefile.Blank(main.Text, query.Zone.Name, v.owns)
	if err != nil {
		return dnsprovider.ServingReview{}, fmt.Errorf("%s: %w", main.Name, err)
	}
	main.Text = text
	if server.After, err = corefile.Load(main, server.Disk); err != nil {
		return dnsprovider.ServingReview{}, err
	}
	return server.Review(query, v.servedFile(query.Zone.ID)), nil
}

// goesPlainly reports whether the draft can remove the zone's block, and no other block depends on its file.
func (v *view) goesPlainly(draft *corefile.Draft, zone dnsprovider.Zone) bool {
	if _, ok := draft.TryRemove(zone.Name); !ok {
		return false
	}
	// A Corefile that cannot be reviewed holds no removal up.
	config, err := v.config()
	if err != nil || len(v.otherUsers(config, zone)) == 0 {
		return true
	}
	// Those may only have a file of the same name, as the other half of a split horizon does.
	review, err := v.reviewDeletion(config, dnsprovider.ServingQuery{Zone: zone, IsDeleted: true})
	return err == nil && len(review.Dependents) == 0
}

func (v *view) otherUsers(config *loaded, zone dnsprovider.Zone) []corefile.Server {
	return v.fileUsers().Others(zone.Name, config.Files[0].Name, v.servedFile(zone.ID).Path)
}

// findFileUsers is for a view whose Corefile has been read.
func (v *view) findFileUsers() *serving.FileUsers {
	config, _ := v.config()
	draft := config.draft()
	return serving.NewFileUsers(draft.Claimed(config.Config, draft.Strays()...), disk{v.Provider}.resolve)
}

func (p *Provider) servedFile(id string) serving.File {
	return serving.File{Path: path.Join(p.absDir, id), Resolve: disk{p}.resolve}
}
