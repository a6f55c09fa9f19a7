package office

import (
	"context"
	"errors"
)

// Health returns nil if mail could be verified and stored now. It logs a fault.
func (o *Office) Health(ctx context.Context) error {
	err := o.store.Health(ctx)
	if err == nil {
		_, err = o.seats(ctx)
	}
	if err != nil {
		o.config.Log.Error("the health check failed", "error", err)
	}
	return err
}

// FinishErasing erases the bodies of mail that has expired already, and expires none.
func (o *Office) FinishErasing(ctx context.Context, c Caller) error {
	if err := c.mustBeOperator("erase what has expired"); err != nil {
		return err
	}
	return errors.Join(o.store.Erase(ctx)...)
}
