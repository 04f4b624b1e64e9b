package kubernetes

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// ReviewServing implements dnsprovider.ServingReviewer.
func (p *Provider) ReviewServing(ctx context.Context, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	s, err := p.view(ctx).survey(ctx)
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	return s.review(s.index(), query, p.opts)
}

func (s *installation) review(x *index, query dnsprovider.ServingQuery, opts Options) (_ dnsprovider.ServingReview, err error) {
	zone := query.Zone.Name
	before, ok := x.around(zone)
	if ok && query.IsDeleted {
		if err := x.draft.CheckRemove(zone); err != nil {
			return dnsprovider.ServingReview{}, err
		}
		_, ok = x.draft.TryRemove(zone)
	}
	if !ok {
		if before, _, err = s.configWith(corefile.Claim(s.blocks.text(), zone, x.ownsFile)); err != nil {
			return dnsprovider.ServingReview{}, err
		}
	}
	var after corefile.Config
	switch {
	case !query.IsDeleted:
		after, err = s.configServing(before, append([]string{zone}, query.NewZones...), opts)
	case ok:
		after.Servers = s.otherUsers(x, zone, opts)
	default:
		after, err = s.configWithout(zone, x.ownsFile)
	}
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	own := s.zonePath(zone, opts.MountDir)
	resolve := func(file string) string {
		if x.ownsFile(zone, file) {
			return own
		}
		return file
	}
	server := serving.CoreDNS{Before: before, After: after, Disk: s.disk, Parsed: &x.parsed}
	review := server.Review(query, serving.File{Path: own, Resolve: resolve})
	review.Warnings = append(review.Warnings, s.upgradeWarnings()...)
	return review, nil
}

func (s *installation) configWithout(zone string, owns corefile.Owns) (corefile.Config, error) {
	text, err := corefile.Blank(s.blocks.text(), zone, owns)
	if err != nil {
		return corefile.Config{}, err
	}
	config, _, err := s.configWith(text)
	return config, err
}

// configServing returns the configuration once these zones are served.
func (s *installation) configServing(config corefile.Config, zones []string, opts Options) (_ corefile.Config, err error) {
	blocks, users := make([]corefile.Block, len(zones)), withoutOwnBlocks(config)
	for i, zone := range zones {
		if blocks[i], err = s.blockFor(users, zone, opts); err != nil {
			return corefile.Config{}, err
		}
	}
	return config.With(blocks...), nil
}
