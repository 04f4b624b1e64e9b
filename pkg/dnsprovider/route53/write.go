package route53

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Route 53's quotas.
const (
	maxBatchValues = 1000
	maxBatchChars  = 32000
	maxSetValues   = 400
	maxValueChars  = 4000
)

const changeAction = "route53:ChangeResourceRecordSets"

// Check implements dnsprovider.Provider.
func (*Provider) Check(changes []dnsprovider.Change) error {
	_, err := encodeBatch(changes)
	return err
}

// Apply implements dnsprovider.Provider. An update is a DELETE of the set as it was listed and a
// CREATE, which Route 53 refuses if the set has changed; UPSERT would overwrite it.
func (p *Provider) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	batch, err := encodeBatch(changes)
	if err != nil || len(batch) == 0 {
		return dnsprovider.Receipt{}, err
	}
	if err := p.changes.Await(ctx, len(batch)); err != nil {
		return dnsprovider.Receipt{}, fmt.Errorf("nothing was sent, as the changes still waited for their turn at Route 53: %w", err)
	}
	ctx, sent := delivery.Track(ctx)
	out, err := p.client.ChangeResourceRecordSets(ctx,
		&r53.ChangeResourceRecordSetsInput{
			HostedZoneId: &zone.ID,
			ChangeBatch:  &types.ChangeBatch{Changes: batch, Comment: aws.String("dnsctl")},
		},
		func(o *r53.Options) { o.Retryer = refusalRetryer{o.Retryer, sent} },
	)
	if err != nil {
		return dnsprovider.Receipt{}, sent.Mark(explainWrite(err))
	}
	if out.ChangeInfo == nil {
		return dnsprovider.Receipt{}, fmt.Errorf("%w: %s answered without a change", dnsprovider.ErrUncertain, changeAction)
	}
	return dnsprovider.Receipt{ID: aws.ToString(out.ChangeInfo.Id)}, nil
}

func encodeBatch(changes []dnsprovider.Change) ([]types.Change, error) {
	var deletions, creations []types.Change
	var size batchSize
	for _, change := range changes {
		if old := change.Old; old != nil {
			if old.Policy != "" {
				return nil, fmt.Errorf("%s %s has a routing policy, and dnsctl never changes those", old.Name, old.Type)
			}
			deletion := types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: asListed(old)}
			if err := size.add(deletion.ResourceRecordSet); err != nil {
				return nil, err
			}
			deletions = append(deletions, deletion)
		}
		if change.New != nil {
			creation := types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: encodeSet(change.New)}
			if err := size.add(creation.ResourceRecordSet); err != nil {
				return nil, err
			}
			creations = append(creations, creation)
		}
	}
	sortTargetsFirst(creations)
	// Deletions go first, so that a CNAME can give way to addresses in one batch.
	return append(deletions, creations...), nil
}

// sortTargetsFirst puts each alias after the set of the batch that it leads to, as Route 53 demands.
func sortTargetsFirst(creations []types.Change) {
	targets := map[string]string{}
	for _, creation := range creations {
		if set := creation.ResourceRecordSet; set.AliasTarget != nil {
			targets[aws.ToString(set.Name)] = aws.ToString(set.AliasTarget.DNSName)
		}
	}
	depth := func(creation types.Change) (links int) {
		// A loop is for Route 53 to refuse.
		for name := aws.ToString(creation.ResourceRecordSet.Name); targets[name] != "" && links <= len(targets); links++ {
			name = targets[name]
		}
		return links
	}
	slices.SortStableFunc(creations, func(a, b types.Change) int { return depth(a) - depth(b) })
}

type batchSize struct{ values, chars int }

func (b *batchSize) add(set *types.ResourceRecordSet) error {
	if len(set.ResourceRecords) > maxSetValues {
		return fmt.Errorf("%s %s has %d values, and a Route 53 set holds at most %d",
			decodeName(set.Name), set.Type, len(set.ResourceRecords), maxSetValues)
	}
	b.values += max(len(set.ResourceRecords), 1)
	for _, record := range set.ResourceRecords {
		chars := len(aws.ToString(record.Value))
		if chars > maxValueChars {
			return fmt.Errorf("a value of %s %s takes %d characters, and Route 53 allows at most %d",
				decodeName(set.Name), set.Type, chars, maxValueChars)
		}
		b.chars += chars
	}
	if b.values > maxBatchValues || b.chars > maxBatchChars {
		return fmt.Errorf("one Route 53 batch holds at most %d values and %d characters, old and new together",
			maxBatchValues, maxBatchChars)
	}
	return nil
}

// refusalRetryer sends a write again only when Route 53 certainly did not take it. After a lost
// reply the caller must read first, because the batch has no idempotency token.
type refusalRetryer struct {
	aws.Retryer
	sent *delivery.Tracker
}

func (r refusalRetryer) IsErrorRetryable(err error) bool {
	return !r.sent.MayHaveApplied() && r.Retryer.IsErrorRetryable(err)
}

// staleBatch must not match the refusal of an alias, which ends "but that target was not found".
var staleBatch = regexp.MustCompile(`already exists|it was not found|do not match|conflicts with|RRSets? exists?`)

func explainWrite(err error) error {
	if refusal, ok := errors.AsType[*types.InvalidChangeBatch](err); ok {
		detail := strings.Join(refusal.Messages, "; ")
		if detail == "" {
			detail = refusal.ErrorMessage()
		}
		if staleBatch.MatchString(detail) {
			return fmt.Errorf("%w: %s", dnsprovider.ErrConflict, detail)
		}
		return fmt.Errorf("%s refused the batch: %s", changeAction, detail)
	}
	return awsconfig.Explain(changeAction, err)
}
