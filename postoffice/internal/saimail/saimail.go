// Package saimail reads and writes the mail/ folder of SAIMAIL (vacterro/saimail).
package saimail

import (
	"bytes"
	"encoding/json"
	"path"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

const (
	indexFile      = "index.jsonl"
	containerFile  = "envelope.senv"
	receiptFile    = "receipt.json"
	objectFile     = "object.bin"
	reasonFile     = "reason.json"
	packetFile     = "packet.leg1"
	provenanceFile = "provenance.json"

	ttlExpired = "TTL_EXPIRED"
	maxLine    = 4096
	// maxMessages bounds an index, which is held in memory.
	maxMessages = 1_000_000
)

// The members of each file are in the order that SAIMAIL writes them.

type row struct {
	Created    time.Time     `json:"created"`
	ID         envelope.Hash `json:"envelope_id"`
	From       string        `json:"from"`
	FromKey    envelope.Hash `json:"from_kid"`
	Kind       envelope.Kind `json:"kind"`
	ReceivedAt time.Time     `json:"received_at"`
	Ref        envelope.Ref  `json:"ref,omitempty"`
	Schema     int           `json:"schema"`
	To         string        `json:"to"`
	ToKey      envelope.Hash `json:"to_kid"`
	Topic      string        `json:"topic"`
}

func rowOf(m mail.Moved) row {
	return row{m.Created.UTC(), m.ID, m.From, m.FromKey, m.Kind, m.ReceivedAt.UTC(), m.Ref, 1, m.To, m.ToKey, m.Topic}
}

func (r row) moved() mail.Moved {
	return mail.Moved{ID: r.ID, ReceivedAt: r.ReceivedAt.UTC(), Header: envelope.Header{
		From: r.From, FromKey: r.FromKey, To: r.To, ToKey: r.ToKey, Kind: r.Kind, Topic: r.Topic, Created: r.Created.UTC(), Ref: r.Ref,
	}}
}

type receipt struct {
	ID         envelope.Hash `json:"envelope_id"`
	ReceivedAt time.Time     `json:"received_at"`
	Schema     int           `json:"schema"`
}

type tombstone struct {
	Life       int64         `json:"effective_ttl_seconds"`
	ID         envelope.Hash `json:"envelope_id"`
	ExpiredAt  time.Time     `json:"expired_at"`
	Kind       envelope.Kind `json:"kind"`
	Reason     string        `json:"reason"`
	ReceivedAt time.Time     `json:"received_at"`
	To         string        `json:"recipient"`
	Schema     int           `json:"schema"`
	From       string        `json:"sender"`
}

func tombstoneOf(m mail.Moved) tombstone {
	return tombstone{m.Life, m.ID, m.ExpiredAt.UTC(), m.Kind, ttlExpired, m.ReceivedAt.UTC(), m.To, 1, m.From}
}

type reason struct {
	ID     envelope.Hash `json:"object_sha256"`
	Code   refusal.Code  `json:"reason"`
	Schema int           `json:"schema"`
}

func quarantineID(object []byte) envelope.Hash {
	return envelope.HashOf(append([]byte("SAIMAIL-QUARANTINE\x00"), object...))
}

func bundleOf(m mail.Moved) string {
	if m.Read {
		return path.Join("read", m.To, m.ID.Hex())
	}
	return path.Join("inbox", m.To, m.ID.Hex())
}

func line[T row | receipt | tombstone | reason](value T) []byte {
	text, _ := json.Marshal(value) // its times were read as JSON
	return append(text, '\n')
}

// parse takes exactly the members of T, in any order.
func parse[T row | receipt | tombstone | reason](text []byte) (value T, ok bool) {
	decoder := json.NewDecoder(textfile.NewReader(bytes.NewReader(text)))
	decoder.DisallowUnknownFields()
	ok = len(text) <= maxLine && decoder.Decode(&value) == nil && !decoder.More()
	return value, ok
}
