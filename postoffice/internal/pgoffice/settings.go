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
	shared    []byte // the database's, when it last had no mistake
	asked     time.Time
	last      office.Policy
	err       error
}

func settingsOf(ctx context.Context, db *postgres.DB, h home.Home, log *slog.Logger) *settings {
	return &settings{ctx: context.WithoutCancel(ctx), db: db, home: h, log: log, published: h.PublishedConfig()}
}

func (s *settings) policy() (office.Policy, error) {
	arrived := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock() // the file is read under it, so that an older text is never published after a newer
	// Those that queued share a failure too, or each would wait out a database that is gone.
	if s.err != nil && s.asked.After(arrived) {
		return s.last, s.err
	}
	own := s.home.ReadConfig(s.published)
	edited := own.Mistake == nil && !bytes.Equal(own.Text, s.published)
	if edited || s.err != nil || time.Since(s.asked) >= settingsLife {
		s.err = s.refresh(own, edited)
		s.asked = time.Now()
	}
	if s.err == nil && own.Mistake != nil {
		return own.Over(s.shared), nil
	}
	return s.last, s.err
}

func (s *settings) refresh(own home.Edit, edited bool) error {
	if edited {
		if err := s.publish(own.Text); err != nil {
			return err
		}
	}
	text, err := s.db.Config(s.ctx)
	if err != nil {
		return err
	}
	differs := append([]byte("differs: "), text...)
	if own.Mistake == nil && len(own.Text) > 0 && !bytes.Equal(own.Text, text) && !bytes.Equal(differs, s.warned) {
		s.warned = differs
		s.log.Warn("another daemon has published a newer config.toml, which counts here too until this one's is edited")
	}
	policy, mistake := home.ParsePolicy("the database's config.toml", text)
	if mistake != nil { // a later release has published a setting that this one does not know
		s.last = home.Edit{Text: text, Mistake: mistake}.Over(s.shared)
	} else {
		s.last, s.shared = policy, text
	}
	return nil
}

func (s *settings) publish(own []byte) error {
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
