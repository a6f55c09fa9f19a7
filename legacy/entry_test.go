package legacy

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestZeroValuesAreRefused(t *testing.T) {
	_, err := Prove(envelope.Opened{})
	testrig.Refused(t, err, refusal.LegacyRequiresOpened)
	_, err = Proof{}.Adopt("", Receipt{}, noon)
	testrig.Refused(t, err, refusal.LegacyRequiresProof)
	_, err = Load(Entry{}.Bytes(), envelope.Hash{}, "", Receipt{})
	testrig.Refused(t, err, refusal.LegacyEntryCorrupt)
	proof, source := receive(t, sample(), noon)
	_, err = proof.Adopt("ben", source, time.Time{})
	testrig.Refused(t, err, refusal.LegacyBadAdoptionTime)
}

func TestAnEntryIsBoundToItsSeatAndItsReceipt(t *testing.T) {
	proof, source := receive(t, sample(), noon)
	entry, err := proof.Adopt("ben", source, noon)
	testrig.Must(t, err)

	_, err = proof.Adopt("ann", source, noon)
	testrig.Refused(t, err, refusal.LegacyWrongRecipient)
	_, err = Load(entry.Bytes(), entry.ID(), "ann", source)
	testrig.Refused(t, err, refusal.LegacyEntryCorrupt)
	_, err = Load(entry.Bytes(), entry.Packet().ID(), "ben", source)
	testrig.Refused(t, err, refusal.LegacyEntryCorrupt)

	for _, c := range []struct {
		spoil func(*Receipt)
		code  refusal.Code
	}{
		{func(r *Receipt) { r.ID[0]++ }, refusal.LegacySourceNotReceived},
		{func(r *Receipt) { r.ReceivedAt = time.Time{} }, refusal.LegacySourceNotReceived},
		{func(r *Receipt) { r.Header.From = "cy" }, refusal.LegacySourceConflict},
		{func(r *Receipt) { r.Header.FromKey[0]++ }, refusal.LegacySourceConflict},
		{func(r *Receipt) { r.Header.To = "cy" }, refusal.LegacySourceConflict},
		{func(r *Receipt) { r.Header.Kind = envelope.Warning }, refusal.LegacySourceConflict},
		{func(r *Receipt) { r.Header.Topic = "Legacy" }, refusal.LegacySourceConflict},
	} {
		spoilt := source
		c.spoil(&spoilt)
		_, err = proof.Adopt("ben", spoilt, noon)
		testrig.Refused(t, err, c.code)
		_, err = Load(entry.Bytes(), entry.ID(), "ben", spoilt)
		testrig.Refused(t, err, refusal.LegacyEntryCorrupt)
	}
	source.ReceivedAt = noon.Add(time.Second)
	_, err = Load(entry.Bytes(), entry.ID(), "ben", source)
	testrig.Refused(t, err, refusal.LegacyEntryCorrupt)
}

func TestLoadRestoresAnEntryAndNoticesDamage(t *testing.T) {
	proof, source := receive(t, sample(), noon)
	entry, err := proof.Adopt("ben", source, noon.Add(time.Hour+time.Millisecond).In(time.FixedZone("", 3600)))
	testrig.Must(t, err)
	load := func(stored []byte) (Entry, error) { return Load(stored, entry.ID(), "ben", source) }
	loaded, err := load(entry.Bytes())
	testrig.Must(t, err)
	testrig.Equal(t, "bytes", string(loaded.Bytes()), string(entry.Bytes()))
	testrig.Equal(t, "from", loaded.From(), "ann")
	testrig.Equal(t, "adopted", entry.AdoptedAt(), noon.Add(time.Hour))
	testrig.Equal(t, "adopted, once loaded", loaded.AdoptedAt(), entry.AdoptedAt())

	for i := range entry.Bytes() {
		flipped := entry.Bytes()
		flipped[i] ^= 0x40 // never one digit to another: nothing vouches for the time of adoption
		for _, stored := range [][]byte{flipped, entry.Bytes()[:i]} {
			if _, err := load(stored); !errors.Is(err, refusal.LegacyEntryCorrupt) {
				t.Fatalf("damage at byte %d: got %v", i, err)
			}
		}
	}
	_, err = load(bytes.Replace(entry.Bytes(), []byte(marker), []byte("LEG2"), 1))
	testrig.Refused(t, err, refusal.LegacyBadFormat)
}
