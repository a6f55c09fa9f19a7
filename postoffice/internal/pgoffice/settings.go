package pgoffice

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/postgres"
)

// settingsLife is how long another daemon's change may go unseen. Every delivery asks for the policy.
const settingsLife = time.Second

// settings gives every daemon the policy of the database's config.toml, and puts there each change of this home's own.
type settings struct {
	ctx  context.Context
	db   *postgres.DB
	home home.Home
	log  *slog.Logger

	mu        sync.Mutex
	published []byte // this home's file, when it was last put in the database
	warned    []byte // the database's, when the log last said that this home's differs
	asked     time.Time
	last      office.Policy
	err       error
}

func settingsOf(ctx context.Context, db *postgres.DB, h home.Home, log *slog.Logger) *settings {
	return &settings{ctx: context.WithoutCancel(ctx), db: db, home: h, log: log, published: h.PublishedConfig()}
}

func (s *settings) policy() (office.Policy, error) {
	arrived := time.Now()
	own, err := s.home.Config()
	if err != nil {
		return office.DefaultPolicy(), err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Those that queued share a failure too, or each would wait out a database that is gone.
	if same := bytes.Equal(own, s.published); s.err == nil && same && time.Since(s.asked) < settingsLife || s.err != nil && s.asked.After(arrived) {
		return s.last, s.err
	}
	s.last, s.err = s.refresh()
	s.asked = time.Now()
	return s.last, s.err
}

// refresh reads the home's file again, under the lock, so that an older text is never published after a newer.
func (s *settings) refresh() (office.Policy, error) {
	own, err := s.home.Config()
	if err == nil && !bytes.Equal(own, s.published) {
		err = s.publish(own)
	}
	if err != nil {
		return office.DefaultPolicy(), err
	}
	text, err := s.db.Config(s.ctx)
	if err != nil {
		return office.DefaultPolicy(), err
	}
	if differs := append([]byte("differs: "), text...); len(own) > 0 && !bytes.Equal(own, text) && !bytes.Equal(differs, s.warned) {
		s.warned = differs
		s.log.Warn("another daemon has published a newer config.toml, which counts here too until this one's is edited")
	}
	return home.ParsePolicy("the database's config.toml", text)
}

// publish keeps a mistake from the other daemons.
func (s *settings) publish(own []byte) error {
	if _, err := home.ParsePolicy(s.home.ConfigPath(), own); err != nil {
		return err
	}
	if err := s.db.SetConfig(s.ctx, own); err != nil {
		return err
	}
	s.published = own
	s.log.Info("published config.toml to the other daemons")
	if err := s.home.NotePublished(own); err != nil {
		s.log.Warn("could not note that config.toml was published, so the next start publishes it again", "error", err)
	}
	return nil
}
