package office

import (
	"context"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/postoffice"
)

const maxAuditReason = 1000

// Audit hands over a container without marking it read, once it has recorded that for the recipient to see.
func (o *Office) Audit(ctx context.Context, c Caller, typed, reason string) (item postoffice.Item, container []byte, err error) {
	m, err := o.received(ctx, c, typed)
	if err != nil {
		return item, nil, err
	}
	if strings.TrimSpace(reason) == "" || len(reason) > maxAuditReason {
		return item, nil, refusal.BadAuditReason.New("an audit needs a reason, of at most %d bytes", maxAuditReason)
	}
	if found := secrets.Scan([]byte(reason)); len(found) > 0 {
		return item, nil, refusal.BadAuditReason.New("the reason, which is kept for good, has %s", secrets.Describe(found))
	}
	if err := o.spend(c, eventCost+len(reason)); err != nil {
		return item, nil, err
	}
	if container, err = o.store.Body(ctx, m.ID); err == nil {
		m, err = o.mail.MarkAudited(ctx, m.ID, reason, o.now())
	}
	if err != nil {
		return item, nil, err
	}
	item, err = o.viewer(c).item(ctx, m)
	return item, container, err
}

// Audits lists the latest audits of the caller's mail, or for the operator of everyone's, and says how many there ever were.
func (o *Office) Audits(ctx context.Context, c Caller) ([]postoffice.Audit, int64, error) {
	if !c.owns(c.seat) {
		return nil, 0, c.mustBeOperator("list audits without a seat")
	}
	return o.store.Audits(ctx, c.seat, postoffice.MaxRows)
}
