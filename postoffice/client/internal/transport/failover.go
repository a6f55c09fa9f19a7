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

// fleet is the daemons of Config.URLs, which serve one office.
type fleet struct {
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
		if !slices.Contains(l.fleet.urls, s.base) {
			l.fleet.urls = append(l.fleet.urls, s.base)
			l.fleet.sessions = append(l.fleet.sessions, s)
		}
	}
	l.fleet.proven = make([]atomic.Bool, len(l.fleet.urls))
	return nil
}

// Aliases returns every URL under which this machine may keep something for the office.
func (l *Link) Aliases() (_ []string, err error) {
	l.fleet.mu.Lock()
	defer l.fleet.mu.Unlock()
	if l.fleet.aliases == nil {
		l.fleet.aliases, err = l.Pins().Aliases(l.fleet.urls)
	}
	return l.fleet.aliases, err
}

// PinOffice says which office the URLs must serve from here on.
func (l *Link) PinOffice(id envelope.Hash) error {
	l.fleet.mu.Lock()
	defer l.fleet.mu.Unlock()
	l.fleet.aliases = nil
	for i := range l.fleet.proven {
		l.fleet.proven[i].Store(false)
	}
	l.login.Store(nil) // it may be of another office
	return l.Pins().AcceptOffice(l.fleet.urls, id)
}

// OutOfReach reports whether another daemon might do better. What was asked may or may not have been done.
func OutOfReach(err error) bool {
	return Unanswered(err) || errors.Is(err, refusal.DatabaseUnavailable) ||
		errors.Is(err, refusal.OfficeUnreachable) || errors.Is(err, refusal.Unhealthy)
}

// reachRemote tries each daemon, from the one that last worked. One that gave
// no answer gets a second try, as its connection may only have been stale.
func (l *Link) reachRemote(ctx context.Context, f func(Session) error) error {
	count := len(l.fleet.urls)
	if count > 1 {
		if _, err := l.Aliases(); err != nil {
			return err
		}
		l.fleet.start.Do(func() {
			detour := l.Pins().Detour(l.fleet.urls[0], time.Now())
			l.fleet.current.Store(int64(max(0, slices.Index(l.fleet.urls, detour))))
		})
	}
	first, failures := int(l.fleet.current.Load()), make([]error, count)
	for try := range 2 * count {
		i := (first + try) % count
		if try >= count && !Unanswered(failures[i]) {
			continue
		}
		err := l.prove(ctx, i)
		if err == nil {
			err = f(l.fleet.sessions[i])
		}
		if ctx.Err() != nil && !Unanswered(err) {
			return err
		}
		if !OutOfReach(err) {
			if i != first && l.fleet.proven[i].Load() && l.fleet.current.CompareAndSwap(int64(first), int64(i)) {
				l.Pins().NoteDetour(l.fleet.urls[0], l.fleet.urls[i], time.Now())
			}
			return err
		}
		failures[i] = err
		l.fleet.proven[i].Store(false)
	}
	return l.fleet.refusal(failures)
}

// prove keeps the token and the mail that are meant for one office from a URL of the list that serves another.
func (l *Link) prove(ctx context.Context, i int) error {
	if len(l.fleet.urls) == 1 || l.fleet.proven[i].Load() {
		return nil
	}
	_, err := l.fleet.sessions[i].OfficeKey(ctx)
	l.fleet.proven[i].Store(err == nil)
	return err
}

// refusal prefers what a daemon said to the silence of the others.
func (f *fleet) refusal(failures []error) error {
	var silences []string
	for i, err := range failures {
		if !Unanswered(err) {
			return err
		}
		silences = append(silences, fmt.Sprintf("%s: %v", f.urls[i], err))
	}
	if !slices.ContainsFunc(failures, func(err error) bool { return !denied(err) }) {
		return refusal.SocketDenied.New("this process may not connect to %s, as in a sandbox",
			strings.Join(f.urls, " or "))
	}
	return refusal.OfficeUnreachable.New("%s", strings.Join(silences, "; "))
}
