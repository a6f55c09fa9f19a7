// Package magpie verifies histories written by Magpie (noctem-o/magpie): signed,
// hash-chained events, one JSON object a line. Start with Verify.
//
// The key always comes from the caller. Any prefix of a good history is good
// too, so acceptance does not show that a history is whole or the newest.
package magpie

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Event is one verified line.
type Event struct {
	Line    []byte // exactly as given, without its line end; it shares the input's memory
	Seq     uint64
	Hash    envelope.Hash
	Payload Payload
}

// Verify checks a whole history against a key in hex, which it does not trim.
// The first fault decides the result, and a rejected history yields no events.
func Verify(history []byte, keyText string) (Result, []Event) {
	var chain Chain
	if !decodeHex(chain.Key[:], keyText) || chain.Key.Check() != nil {
		return rejected(badKey, 0, nil), nil
	}
	var events []Event
	hashes := []string{}
	for line := range bytes.Lines(history) {
		if text, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = bytes.TrimSuffix(text, []byte("\r"))
		}
		event, fault := chain.next(line)
		if fault != "" {
			return rejected(fault, chain.Count, line), nil
		}
		events, hashes = append(events, event), append(hashes, event.Hash.Hex())
		chain.Count, chain.Tip = chain.Count+1, event.Hash
	}
	return Result{Verdict: Accept, EventCount: &chain.Count, Tip: new(chain.Tip.Hex()), Hashes: hashes}, events
}

// Chain is how far a history has been verified. With only a Key, it is at the start.
type Chain struct {
	Key   envelope.VerifyingKey
	Count uint64
	Tip   envelope.Hash
}

// Next applies every check to one more line, given without its line end.
// To go on, add one to Count and set Tip to the event's Hash.
func (c Chain) Next(line []byte) (Event, error) {
	event, fault := c.next(line)
	if fault != "" {
		return Event{}, rejected(fault, c.Count, line).Err()
	}
	return event, nil
}

func (c Chain) next(line []byte) (Event, Class) {
	// Under a key of prime order, ed25519.Verify is as strict as the format asks.
	if c.Count == 0 && c.Key.Check() != nil {
		return Event{}, badKey
	}
	r, fault := decode(line)
	switch {
	case fault != "":
		return Event{}, fault
	case r.seq != c.Count:
		return Event{}, badSequence
	case r.previous != c.Tip:
		return Event{}, badLink
	case r.hash != r.computeHash():
		return Event{}, badHash
	case !ed25519.Verify(c.Key[:], r.signed(), r.signature[:]):
		return Event{}, badSignature
	case !r.members.valid():
		return Event{}, badPayload
	case !c.keepsGenesisRule(r.members):
		return Event{}, badGenesis
	}
	return Event{Line: slices.Clip(line), Seq: r.seq, Hash: r.hash, Payload: r.members.payload()}, ""
}

func (c Chain) keepsGenesisRule(m members) bool {
	isGenesis := Kind(m["kind"]) == Genesis
	if c.Count > 0 {
		return !isGenesis
	}
	return isGenesis && m["canonicalization_profile"] == profile && m["verifying_key"] == hex.EncodeToString(c.Key[:])
}

// Read decodes a line that was verified before. It proves nothing about the line.
func Read(line []byte) (Payload, error) {
	r, fault := decode(line)
	if fault != "" {
		return Payload{}, refusal.HistoryRejected.New("a line of the history %s (%s)", causes[fault], fault)
	}
	return r.members.payload(), nil
}
