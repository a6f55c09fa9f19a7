package transport

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const maxURLs = 32

// daemons are those of Config.URLs, which serve one office.
type daemons struct {
	urls     []string // as given
	sessions []Session
	proven   []atomic.Bool // it has named the pinned office since it last failed

	start   sync.Once
	current atomic.Int64

	mu      sync.Mutex
	aliases []string
}

func (l *Link) join(list string, roots *x509.CertPool) error {
	addresses := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(addresses) == 0 || len(addresses) > maxURLs {
		return refusal.Usage.New("an office has from 1 to %d URLs", maxURLs)
	}
	patience := dialTimeout
	if len(addresses) > 1 {
		patience = failoverDialTimeout
	}
	for _, address := range addresses {
		s, err := l.overTCP(address, roots, patience)
		if err != nil {
			return err
		}
		if !slices.Contains(l.daemons.urls, s.base) {
			l.daemons.urls = append(l.daemons.urls, s.base)
			l.daemons.sessions = append(l.daemons.sessions, s)
		}
	}
	l.daemons.proven = make([]atomic.Bool, len(l.daemons.urls))
	return nil
}

// Aliases returns every URL under which this machine may keep something for the office.
func (l *Link) Aliases() (_ []string, err error) {
	l.daemons.mu.Lock()
	defer l.daemons.mu.Unlock()
	if l.daemons.aliases == nil {
		l.daemons.aliases, err = l.Pins().Aliases(l.daemons.urls)
	}
	return l.daemons.aliases, err
}

// PinOffice says which office the URLs must serve from here on.
func (l *Link) PinOffice(id envelope.Hash) error {
	l.daemons.mu.Lock()
	defer l.daemons.mu.Unlock()
	l.daemons.aliases = nil
	for i := range l.daemons.proven {
		l.daemons.proven[i].Store(false)
	}
	l.login.Store(nil) // it may be of another office
	return l.Pins().AcceptOffice(l.daemons.urls, id)
}

// OutOfReach reports whether another daemon might do better. What was asked may or may not have been done.
func OutOfReach(err error) bool {
	return Unanswered(err) || errors.Is(err, refusal.DatabaseUnavailable) ||
		errors.Is(err, refusal.OfficeUnreachable) || errors.Is(err, refusal.Unhealthy)
}

// reachRemote tries each daemon, from the one that last worked. One that gave
// no answer gets a second try, as its connection may only have been stale.
func (l *Link) reachRemote(ctx context.Context, f func(Session) error) error {
	count := len(l.daemons.urls)
	if count > 1 {
		if _, err := l.Aliases(); err != nil {
			return err
		}
		l.daemons.start.Do(func() {
			detour := l.Pins().Detour(l.daemons.urls[0], time.Now())
			l.daemons.current.Store(int64(max(0, slices.Index(l.daemons.urls, detour))))
		})
	}
	first, failures := int(l.daemons.current.Load()), make([]error, count)
	for try := range 2 * count {
		i := (first + try) % count
		if try >= count && !Unanswered(failures[i]) {
			continue
		}
		err := l.prove(ctx, i)
		if err == nil {
			err = f(l.daemons.sessions[i])
		}
		if ctx.Err() != nil && !Unanswered(err) {
			return err
		}
		if !OutOfReach(err) {
			if i != first && l.daemons.proven[i].Load() && l.daemons.current.CompareAndSwap(int64(first), int64(i)) {
				l.Pins().NoteDetour(l.daemons.urls[0], l.daemons.urls[i], time.Now())
			}
			return err
		}
		failures[i] = err
		l.daemons.proven[i].Store(false)
	}
	return l.daemons.refusal(failures)
}

// prove keeps the token and the mail that are meant for one office from a URL of the list that serves another.
func (l *Link) prove(ctx context.Context, i int) error {
	if len(l.daemons.urls) == 1 || l.daemons.proven[i].Load() {
		return nil
	}
	_, err := l.daemons.sessions[i].OfficeKey(ctx)
	l.daemons.proven[i].Store(err == nil)
	return err
}

// refusal prefers what a daemon said to the silence of the others.
func (d *daemons) refusal(failures []error) error {
	var silences []string
	for i, err := range failures {
		if !Unanswered(err) {
			return err
		}
		silences = append(silences, fmt.Sprintf("%s: %v", d.urls[i], err))
	}
	if !slices.ContainsFunc(failures, func(err error) bool { return !denied(err) }) {
		return refusal.SocketDenied.New("this process may not connect to %s, as in a sandbox",
			strings.Join(d.urls, " or "))
	}
	return refusal.OfficeUnreachable.New("%s", strings.Join(silences, "; "))
}
