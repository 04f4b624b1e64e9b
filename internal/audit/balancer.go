package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// IsBalancerGone reports whether an AWS load balancer is proven to be gone, given where DNS leads
// its host name. That takes two witnesses: DNS lacks one that is new, and the cloud lacks one that is
// in another account. The error says which of them could not be asked.
func IsBalancerGone(ctx context.Context, finder cloud.Finder, end dnscheck.ChainEnd) (bool, error) {
	if !end.IsGone() && end.Err == nil {
		return false, nil
	}
	host := end.Chain[0]
	_, err := finder.LoadBalancer(ctx, cluster.Spec{}, model.Target{Hostname: host})
	missing, isMissing := errors.AsType[*cloud.NotFoundError](err)
	switch {
	case err == nil:
		return false, nil
	case !isMissing || missing.Unsupported:
		// The rest of a finder's message is advice for a spec.
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return false, fmt.Errorf("the cloud could not be asked about it: %w", err)
	case end.Err != nil:
		return false, fmt.Errorf("it is not in this account, and DNS could not be asked whether it is in another: %w", end.Err)
	}
	return true, nil
}
