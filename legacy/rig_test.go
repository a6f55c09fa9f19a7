package legacy

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

var noon = time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)

// ring holds the private keys of some seats, and accepts their public halves.
type ring map[string]struct {
	Signing envelope.Secret `json:"ed25519_private"`
	Opening envelope.Secret `json:"x25519_private"`
}

func (r ring) Keys(seat string) envelope.PublicKeys {
	return envelope.PublicKeys{
		Verifying: []envelope.VerifyingKey{envelope.NewSigningKey(r[seat].Signing).Public()},
		Sealing:   []envelope.SealingKey{envelope.NewOpeningKey(r[seat].Opening).Public()},
	}
}

func (r ring) open(t testing.TB, container []byte) envelope.Opened {
	t.Helper()
	parsed, err := envelope.Parse(container)
	testrig.Must(t, err)
	verified, err := parsed.Verify(r)
	testrig.Must(t, err)
	opened, err := verified.Open(r, envelope.NewOpeningKey(r[parsed.Header().To].Opening))
	testrig.Must(t, err)
	return opened
}

func hashes(texts ...string) (refs []envelope.Hash) {
	for _, text := range texts {
		refs = append(refs, envelope.HashOf([]byte(text)))
	}
	return refs
}

func sample() Fields {
	return Fields{
		Subject: "dns-cache", Scope: "staging", Created: noon,
		Worked:     Section{"pinning the resolver", hashes("a")},
		Failed:     Section{"a longer timeout", hashes("b")},
		Misleading: Section{"the packet loss graph", hashes("a")},
		Watch:      Section{Text: "negative answers"},
	}
}

func build(t testing.TB, f Fields) Packet {
	t.Helper()
	packet, err := Build(f)
	testrig.Must(t, err)
	return packet
}

// receive sends an account from ann to ben, and proves it.
func receive(t testing.TB, f Fields, at time.Time) (Proof, Receipt) {
	t.Helper()
	keys := ring{"ann": {envelope.NewSecret(), envelope.NewSecret()}, "ben": {envelope.NewSecret(), envelope.NewSecret()}}
	h := envelope.Header{From: "ann", To: "ben", Kind: Kind, Topic: Topic, Created: noon}
	sealed, err := envelope.Seal(h, build(t, f).Bytes(), envelope.NewSigningKey(keys["ann"].Signing), keys.Keys("ben").Sealing[0])
	testrig.Must(t, err)
	proof, err := Prove(keys.open(t, sealed.Bytes()))
	testrig.Must(t, err)
	return proof, Receipt{sealed.ID(), sealed.Header(), at}
}

func adopt(t testing.TB, f Fields, at time.Time) Entry {
	t.Helper()
	proof, source := receive(t, f, at)
	entry, err := proof.Adopt("ben", source, at)
	testrig.Must(t, err)
	return entry
}

// shelf is a store in memory that counts its loads.
type shelf struct {
	entries []Entry
	stored  map[envelope.Hash][]byte
	loads   int
}

func shelve(entries ...Entry) *shelf {
	s := &shelf{entries: entries, stored: map[envelope.Hash][]byte{}}
	for _, e := range entries {
		s.stored[e.ID()] = e.Bytes()
	}
	return s
}

func (s *shelf) matches(subject string) (matches []Match) {
	for _, e := range s.entries {
		if e.Packet().Fields().Subject == subject {
			matches = append(matches, Match{e.ID(), e.source.ReceivedAt})
		}
	}
	return matches
}

func (s *shelf) load(id envelope.Hash) (Entry, error) {
	s.loads++
	for _, e := range s.entries {
		if stored, ok := s.stored[id]; ok && e.ID() == id {
			return Load(stored, id, e.source.Header.To, e.source)
		}
	}
	return Entry{}, refusal.LegacyUnknownEntry.New("no such entry")
}

func (s *shelf) view(q Query) (Page, error) { return View(q, s.matches(q.Subject), s.load) }
