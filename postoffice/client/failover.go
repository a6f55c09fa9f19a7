package client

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

	"github.com/saipost/saipost/internal/refusal"
)

const maxURLs = 32

// fleet is the daemons of Options.Office, which serve one office.
type fleet struct {
	urls     []string // as given
	sessions []session
	proven   []atomic.Bool // it has named the pinned office since it last failed

	start   sync.Once
	current atomic.Int64

	mu      sync.Mutex
	aliases []string
}

func (c *Client) join(list string, roots *x509.CertPool) error {
	addresses := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(addresses) == 0 || len(addresses) > maxURLs {
		return refusal.Usage.New("an office has from 1 to %d URLs", maxURLs)
	}
	patience := dialTimeout
	if len(addresses) > 1 {
		patience = failoverDialTimeout
	}
	for _, address := range addresses {
		s, err := c.overTCP(address, roots, patience)
		if err != nil {
			return err
		}
		if !slices.Contains(c.fleet.urls, s.base) {
			c.fleet.urls, c.fleet.sessions = append(c.fleet.urls, s.base), append(c.fleet.sessions, s)
		}
	}
	c.fleet.proven = make([]atomic.Bool, len(c.fleet.urls))
	return nil
}

// aliases returns every URL under which this machine may keep something for the office.
func (c *Client) aliases() (_ []string, err error) {
	c.fleet.mu.Lock()
	defer c.fleet.mu.Unlock()
	if c.fleet.aliases == nil {
		c.fleet.aliases, err = c.pins().Aliases(c.fleet.urls)
	}
	return c.fleet.aliases, err
}

// outOfReach reports whether another daemon might do better. What was asked may or may not have been done.
func outOfReach(err error) bool {
	return errors.As(err, new(broken)) || errors.Is(err, refusal.DatabaseUnavailable) || errors.Is(err, refusal.OfficeUnreachable) || errors.Is(err, refusal.Unhealthy)
}

// reachRemote tries each daemon, from the one that last worked. One that gave
// no answer gets a second try, as its connection may only have been stale.
func (c *Client) reachRemote(ctx context.Context, f func(session) error) error {
	count := len(c.fleet.urls)
	if count > 1 {
		if _, err := c.aliases(); err != nil {
			return err
		}
		c.fleet.start.Do(func() {
			c.fleet.current.Store(int64(max(0, slices.Index(c.fleet.urls, c.pins().Detour(c.fleet.urls[0], time.Now())))))
		})
	}
	first, failures := int(c.fleet.current.Load()), make([]error, count)
	for try := range 2 * count {
		i := (first + try) % count
		if try >= count && !errors.As(failures[i], new(broken)) {
			continue
		}
		err := c.prove(ctx, i)
		if err == nil {
			err = f(c.fleet.sessions[i])
		}
		if ctx.Err() != nil && !errors.As(err, new(broken)) {
			return err
		}
		if !outOfReach(err) {
			if i != first && c.fleet.proven[i].Load() && c.fleet.current.CompareAndSwap(int64(first), int64(i)) {
				c.pins().NoteDetour(c.fleet.urls[0], c.fleet.urls[i], time.Now())
			}
			return err
		}
		failures[i] = err
		c.fleet.proven[i].Store(false)
	}
	return c.fleet.refusal(failures)
}

// prove keeps the token and the mail that are meant for one office from a URL of the list that serves another.
func (c *Client) prove(ctx context.Context, i int) error {
	if len(c.fleet.urls) == 1 || c.fleet.proven[i].Load() {
		return nil
	}
	_, err := c.fleet.sessions[i].officeKey(ctx)
	c.fleet.proven[i].Store(err == nil)
	return err
}

// refusal prefers what a daemon said to the silence of the others.
func (f *fleet) refusal(failures []error) error {
	var silences []string
	for i, err := range failures {
		if !errors.As(err, new(broken)) {
			return err
		}
		silences = append(silences, fmt.Sprintf("%s: %v", f.urls[i], err))
	}
	if !slices.ContainsFunc(failures, func(err error) bool { return !denied(err) }) {
		return refusal.SocketDenied.New("this process may not connect to %s, as in a sandbox", strings.Join(f.urls, " or "))
	}
	return refusal.OfficeUnreachable.New("%s", strings.Join(silences, "; "))
}
