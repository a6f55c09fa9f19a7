package legacy

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

type outcome struct {
	Name string
	OK   bool
	Code refusal.Code
}

// accepted checks err against the outcome, and reports whether there is a result to check.
func (o outcome) accepted(t *testing.T, err error) bool {
	t.Helper()
	if o.OK {
		testrig.Must(t, err)
	} else {
		testrig.Refused(t, err, o.Code)
	}
	return o.OK
}

func TestPacketVectors(t *testing.T) {
	type vector struct {
		outcome
		Packet  []byte `json:"packet_b64"`
		Subject string
		Content envelope.Hash `json:"content_id"`
		Entry   envelope.Hash `json:"entry_id"`
		Source  envelope.Hash `json:"source_envelope_id"`
	}
	for _, v := range testrig.Lines[vector](t, testrig.Vector(t, "legacy/cases.jsonl")) {
		t.Run(v.Name, func(t *testing.T) {
			packet, err := Parse(v.Packet)
			if v.accepted(t, err) {
				testrig.Equal(t, "subject", packet.Fields().Subject, v.Subject)
				testrig.Equal(t, "content id", packet.ID(), v.Content)
				testrig.Equal(t, "entry id", entryID(v.Source, packet), v.Entry)
				testrig.Equal(t, "rebuilt", string(build(t, packet.Fields()).Bytes()), string(v.Packet))
			}
		})
	}
}

type adoptionVector struct {
	outcome
	Container, Seat, Provenance string
	Source                      envelope.Hash `json:"envelope_id"`
	Entry                       envelope.Hash `json:"entry_id"`
	ReceivedAt                  time.Time     `json:"received_at"`
	AdoptedAt                   time.Time     `json:"adopted_at"`
}

func adoptionVectors(t *testing.T) []adoptionVector {
	return testrig.Lines[adoptionVector](t, testrig.Vector(t, "legacy/adopt.jsonl"))
}

func (v adoptionVector) adopt(t *testing.T) (Entry, error) {
	keys := testrig.Decode[struct{ Seats ring }](t, testrig.Vector(t, "legacy/keys.json"))
	opened := keys.Seats.open(t, []byte(v.Container))
	proof, err := Prove(opened)
	if err != nil {
		return Entry{}, err
	}
	return proof.Adopt(v.Seat, Receipt{v.Source, opened.Header(), v.ReceivedAt}, v.AdoptedAt)
}

func TestAdoptionVectors(t *testing.T) {
	for _, v := range adoptionVectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			entry, err := v.adopt(t)
			if v.accepted(t, err) {
				testrig.Equal(t, "entry id", entry.ID(), v.Entry)
				testrig.Equal(t, "provenance", string(entry.Provenance()), v.Provenance)
				testrig.Equal(t, "stored form", string(entry.Bytes()), v.Provenance+string(entry.Packet().Bytes()))
			}
		})
	}
}

func TestViewVectors(t *testing.T) {
	var entries []Entry
	for _, v := range adoptionVectors(t) {
		if entry, err := v.adopt(t); v.accepted(t, err) {
			entries = append(entries, entry)
		}
	}
	type vector struct {
		outcome
		Subject, Continuation, Text, Next string
		Scope                             string `json:"new_task_scope"`
		MaxEntries                        int    `json:"max_entries"`
		MaxBytes                          int    `json:"max_total_bytes"`
	}
	for _, v := range testrig.Lines[vector](t, testrig.Vector(t, "legacy/views.jsonl")) {
		t.Run(v.Name, func(t *testing.T) {
			page, err := shelve(entries...).view(Query{v.Subject, v.Scope, v.MaxEntries, v.MaxBytes, v.Continuation})
			if v.accepted(t, err) {
				testrig.Equal(t, "text", page.Text, v.Text)
				testrig.Equal(t, "next", page.Next, v.Next)
			}
		})
	}
}
