package promotion

import (
	"bytes"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

// The verdicts on a Magpie history.
const (
	MagpieAccept = "ACCEPT"
	MagpieReject = "REJECT"
)

// MagpieEvent is one verified line of a Magpie history.
type MagpieEvent struct {
	Line []byte // exactly as given, without its line end; it shares the input's memory
	Seq  uint64
	Hash envelope.Hash
}

// MagpieResult is the outcome of VerifyMagpie, in the shape that every Magpie verifier prints.
type MagpieResult struct {
	Verdict     string   `json:"verdict"`
	Class       *string  `json:"class"`                     // the check that failed; nil on ACCEPT
	Line        *uint64  `json:"line"`                      // from 1; nil on ACCEPT and for a bad key
	RecordIndex *uint64  `json:"record_index"`              // Line - 1; nil too for a line of no bytes
	EventCount  *uint64  `json:"event_count"`               // nil on REJECT
	Tip         *string  `json:"tip"`                       // hex; nil on REJECT
	Hashes      []string `json:"ordered_recomputed_hashes"` // hex; empty on REJECT
}

// VerifyMagpie checks a whole history against a key in hex, which it does not trim.
// The first fault decides the result, and a rejected history yields no events.
// Any prefix of a good history is good too, so acceptance does not show that a history is whole or the newest.
func VerifyMagpie(history []byte, keyText string) (MagpieResult, []MagpieEvent) {
	var chain magpie.Chain
	if !rawjson.DecodeHex(chain.Key[:], keyText) || chain.Key.Check() != nil {
		return rejected(magpie.BadKey, 0, nil), nil
	}
	var events []MagpieEvent
	hashes := []string{}
	for line := range bytes.Lines(history) {
		if text, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = bytes.TrimSuffix(text, []byte("\r"))
		}
		hash, fault := chain.Next(line)
		if fault != "" {
			return rejected(fault, chain.Count, line), nil
		}
		events, hashes = append(events, MagpieEvent{slices.Clip(line), chain.Count, hash}), append(hashes, hash.Hex())
		chain.Count, chain.Tip = chain.Count+1, hash
	}
	return MagpieResult{Verdict: MagpieAccept, EventCount: &chain.Count, Tip: new(chain.Tip.Hex()), Hashes: hashes}, events
}

// rejected is the result for a fault in the line that follows so many records.
func rejected(class magpie.Class, records uint64, line []byte) MagpieResult {
	r := MagpieResult{Verdict: MagpieReject, Class: new(string(class)), Hashes: []string{}}
	if class != magpie.BadKey {
		r.Line = new(records + 1)
		if len(line) > 0 {
			r.RecordIndex = &records
		}
	}
	return r
}

// Err is nil if the history was accepted, and otherwise says where and why it was not.
func (r MagpieResult) Err() error {
	switch {
	case r.Verdict == MagpieAccept:
		return nil
	case r.Class == nil:
		return refusal.HistoryRejected.New("the history was not verified")
	case r.Line == nil:
		return magpie.BadKey.Err(0)
	}
	return magpie.Class(*r.Class).Err(*r.Line - 1)
}
