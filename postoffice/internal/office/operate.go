package office

import (
	"cmp"
	"context"
	"errors"
)

// Health returns nil if mail could be verified and stored now, and no journal is known to be damaged. It logs a fault.
func (o *Office) Health(ctx context.Context) error {
	err := o.store.Health(ctx)
	if err == nil {
		_, err = o.seats(ctx)
	}
	if err == nil {
		err = o.journalFault(ctx)
	}
	if err != nil {
		o.config.Log.Error("the health check failed", "error", err)
	}
	return err
}

// ConfigFault is not nil while config.toml has a mistake, or the settings cannot be read at all.
func (o *Office) ConfigFault() error {
	policy, err := o.config.Policy()
	return cmp.Or(err, policy.Mistake)
}

// CatchUp is for a daemon among others. It drops from its derived files what those have
// erased, finishes the erasures of one that died, and asks for the policy, which publishes an edit.
func (o *Office) CatchUp(ctx context.Context) error {
	return errors.Join(o.ConfigFault(), o.config.Ledger.FinishErasing(ctx), o.FinishRecalls(ctx))
}

// FinishErasing erases the bodies of mail that has expired already, and expires none.
func (o *Office) FinishErasing(ctx context.Context, c Caller) error {
	if err := c.mustBeOperator("erase what has expired"); err != nil {
		return err
	}
	return errors.Join(o.store.Erase(ctx)...)
}
