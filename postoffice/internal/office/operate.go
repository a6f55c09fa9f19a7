package office

import (
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/postoffice/internal/store"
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

// Watched returns the office for one check, which tells the watcher of ctx how far through the mail it is.
func (o *Office) Watched(ctx context.Context) *Office {
	if !progress.Watched(ctx) {
		return o
	}
	config := o.config
	config.Store = &watchedStore{Store: o.store}
	return New(config)
}

// watchedStore counts the bodies that are read against the length of the inbox.
type watchedStore struct {
	store.Store
	step progress.Step
}

func (s *watchedStore) Inbox(ctx context.Context, span store.Span) (store.Rows, error) {
	rows, err := s.Store.Inbox(ctx, span)
	s.step = progress.Step{Doing: "verifying mail", Done: span.After, Total: rows.Last.Ordinal}
	return rows, err
}

func (s *watchedStore) Body(ctx context.Context, id envelope.Hash) ([]byte, error) {
	s.step.Done++
	progress.Report(ctx, s.step)
	return s.Store.Body(ctx, id)
}
