package atrest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
)

var seats = []string{"alice", "bob", "carol"}

// office is one copy of the sample.
type office struct {
	*testing.T
	*sample
	dir     string
	clients map[string]*client.Client
}

// sample is an office with some of everything. Its indexes cover the first half of each journal.
type sample struct {
	dir     string
	sealed  map[envelope.Hash][]byte // all mail that is live
	entries []envelope.Hash
	facts   facts
}

func (o *office) path(name string) string { return filepath.Join(o.dir, "office", name) }

func (o *office) as(seat string) *client.Client {
	if o.clients[seat] == nil {
		c, err := client.New(client.Options{Home: o.path(""), State: filepath.Join(o.dir, "state"), Seat: seat})
		testrig.Must(o, err)
		o.Cleanup(c.Close)
		o.clients[seat] = c
	}
	return o.clients[seat]
}

func (s *sample) copy(t *testing.T) *office {
	o := &office{T: t, sample: s, dir: t.TempDir(), clients: map[string]*client.Client{}}
	testrig.Must(t, os.CopyFS(o.dir, os.DirFS(s.dir)))
	testrig.Must(t, filepath.WalkDir(o.dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return os.Chmod(path, 0o600)
		}
		return errors.Join(err, os.Chmod(path, 0o700))
	}))
	return o
}

// serve runs a daemon until the test ends, if one will start.
func (o *office) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Run(ctx, server.Options{Home: o.path(""), Log: slog.New(slog.DiscardHandler), Ready: func(net.Addr) { close(ready) }})
	}()
	o.Cleanup(func() { cancel(); <-ended })
	select {
	case <-ready:
	case <-ended:
	}
}

func (o *office) done(_ any, err error) {
	o.Helper()
	testrig.Must(o, err)
}

func (o *office) send(letter client.Letter) string {
	o.Helper()
	letter.To = []string{"bob"}
	sealed, err := o.as("alice").Seal(o.Context(), letter)
	testrig.Must(o, err)
	o.deliver(sealed[0].Bytes())
	if o.facts == nil && letter.TTL == "" {
		o.sealed[sealed[0].ID()] = sealed[0].Bytes()
	}
	return sealed[0].ID().Hex()
}

func (o *office) deliver(container []byte) {
	o.Helper()
	deliveries, err := o.as("").Deliver(o.Context(), container)
	testrig.Must(o, err)
	testrig.Must(o, deliveries[0].Err())
}

func (o *office) sweep() {
	o.Helper()
	report, err := o.as("").Sweep(o.Context(), postoffice.Sweep{})
	testrig.Must(o, err)
	testrig.Equal(o, "problems of a sweep", fmt.Sprint(report.Problems), "[]")
}

func (o *office) addSeat(name string) {
	o.Helper()
	_, _, err := o.as("").AddSeat(o.Context(), name, "", "")
	testrig.Must(o, err)
}

// live adds one of each thing.
func (o *office) live(half int64) {
	ctx, bob, words := o.Context(), o.as("bob"), fmt.Sprint("the build is green, part ", half)
	o.send(client.Letter{Payload: []byte("unread")})
	o.send(client.Letter{TTL: "0H", Payload: []byte(strings.Repeat("brief ", int(1+half*2500)))}) // the second has its bag compacted
	o.done(bob.Keep(ctx, o.send(client.Letter{Payload: []byte("kept")}), time.Now().Add(40*24*time.Hour)))
	o.done(bob.ChangeSettings(ctx, "bob", postoffice.SettingsChange{TTLSeconds: new((8 + half) * 86400)}))
	o.done(o.as("").Deliver(ctx, []byte(words)))

	found := legacy.Section{Text: words, Evidence: []envelope.Hash{{1}}}
	account, err := legacy.Build(legacy.Fields{Subject: "ci", Scope: "all", Worked: found, Failed: found, Misleading: found, Watch: found, Created: time.Now()})
	testrig.Must(o, err)
	id := o.send(client.Letter{Kind: legacy.Kind, Topic: legacy.Topic, Payload: account.Bytes()})
	o.done(bob.Dismiss(ctx, id))
	_, _, err = bob.Adopt(ctx, id)
	testrig.Must(o, err)

	record, err := sailang.Build(sailang.Fields{Claim: words, Evidence: []envelope.Hash{{byte(half + 1)}}}.WithDefaults("alice", time.Now()))
	testrig.Must(o, err)
	id = o.send(client.Letter{Payload: record.Bytes()})
	o.done(bob.Dismiss(ctx, id))
	o.done(bob.Ledger("").Promote(ctx, id, client.Assertion{Reason: "it matters"}, false))
	o.done(bob.Ledger("").Documents().Write(ctx, client.Edit{Name: "plan.md", Base: half, Reason: "planning", Patch: document.Patch{Op: document.Full, Content: words}}))
	o.done(bob.Ledger("").Remember(ctx, client.Memory{Text: "remember that " + words}))
	regretted, err := bob.Ledger("").Remember(ctx, client.Memory{Text: "forget that " + words})
	testrig.Must(o, err)
	o.done(bob.Ledger("").Erase(ctx, regretted.ID, "a mistake"))
	o.sweep()
}

func newSample(t *testing.T) *sample {
	s := &sample{dir: t.TempDir(), sealed: map[envelope.Hash][]byte{}}
	o := &office{T: t, sample: s, dir: s.dir, clients: map[string]*client.Client{}}
	o.done(o.as("").Init(t.Context()))
	o.addSeat("alice")
	o.addSeat("bob")
	o.live(0)
	o.done(o.as("").Check(t.Context(), true))
	o.addSeat("carol")
	o.live(1)
	log, err := o.as("").Ledger("").Log(t.Context(), 0, 100)
	testrig.Must(t, err)
	for _, item := range log.Items {
		s.entries = append(s.entries, item.ID)
	}
	s.facts, _ = o.observe()
	testrig.Equal(t, "what the sample refuses", fmt.Sprint(s.facts.refused()), "[]")
	return s
}

// facts is all that users can read, by what it is about.
type facts map[string]string

const refusedAs = "refused as "

func (f facts) refused() (about []string) {
	for name, fact := range f {
		if strings.HasPrefix(fact, refusedAs) {
			about = append(about, name+": "+fact)
		}
	}
	return about
}

// changed lists the facts that are not as they were.
func (f facts) changed(before facts) (about []string) {
	all := maps.Clone(before)
	maps.Copy(all, f)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return f[name] == before[name] })
}

// observe reads everything, and reports whether that came with a warning of damage.
func (o *office) observe() (f facts, warned bool) {
	f, ctx, bob := facts{}, o.Context(), o.as("bob")
	note := func(about string, err error, fact ...any) {
		if f[about] = fmt.Sprintln(fact...); !testrig.Accepted(o, err) {
			f[about] = refusedAs + string(refusal.From(err).Code)
		}
	}
	enrolled, err := o.as("").Seats(ctx)
	note("seats", err, enrolled)
	settings, err := bob.Settings(ctx, "bob")
	note("settings", err, settings.TTLSeconds)
	page, err := bob.Scan(ctx, postoffice.Query{State: postoffice.AnyState})
	note("cursor", err, page.Cursor)
	for _, item := range page.Items {
		note("state of "+item.ID.String(), nil, item.State, item.KeptUntil)
	}
	for id := range o.sealed {
		opened, err := bob.Peek(ctx, id.Hex())
		note("payload of "+id.String(), err, opened.Payload)
	}
	accounts, err := bob.Legacy(ctx, legacy.Query{Subject: "ci", Scope: "now", MaxEntries: 16, MaxBytes: 32768})
	note("legacy", err, strings.Count(accounts.Text, "the build is green"))
	for _, id := range o.entries {
		subject, err := bob.Ledger("").Show(ctx, id.Hex())
		if subject.Damage != nil {
			err = subject.Damage
		}
		said := []any{}
		for _, item := range subject.Entries {
			said = append(said, item.Text, item.Reason, item.Erased)
		}
		note("entry "+id.String(), err, said...)
	}
	recalled, err := bob.Ledger("").Recall(ctx, recall.Query{Text: "green"})
	note("recall", err, len(recalled.Items))
	return f, bob.Damage() != nil
}
