package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/standing"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	receiptFormat = "saipost-receipt 1"
	receiptDomain = "SAIPOST-RECEIPT-1"
	// MaxReceipt is the size of the largest receipt, in bytes.
	MaxReceipt = 64 << 20
)

// receipt is written as one canonical JSON line. It holds no content, so erasing leaves nothing in it.
type receipt struct {
	Format     string           `json:"format"`
	Checkpoint Checkpoint       `json:"checkpoint"`
	Space      string           `json:"space"`
	Outcome    standing.Outcome `json:"outcome"` // names the policy and the claim
	Entries    []inclusion      `json:"entries"`
	Signature  []byte           `json:"signature,omitempty"`
}

type inclusion struct {
	Position int64           `json:"position"`
	Leaf     json.RawMessage `json:"leaf"`
	Proof    []tlog.Hash     `json:"proof"`
}

func (r receipt) unsigned() []byte {
	r.Signature = nil
	text, _ := exactjson.Encode(r) // it was decoded from JSON, or built from the log's
	return text
}

// derive makes the receipt for a claim at the checkpoint where the reader's log ends.
func (r *reader) derive(checkpoint Checkpoint, policy standing.Policy, claim string) (receipt, error) {
	out := receipt{Format: receiptFormat, Checkpoint: checkpoint, Space: r.Name, Outcome: standing.Resolve(r, policy, claim)}
	for _, position := range r.Neighbourhood(claim) {
		proof, err := tlog.ProveRecord(r.Size(), position, r.Space)
		if err != nil {
			return out, err
		}
		text, _ := r.Get(index.LeafTable.Int(position))
		out.Entries = append(out.Entries, inclusion{position, bytes.Clone(text), append([]tlog.Hash{}, proof...)})
	}
	return out, r.Err
}

// Receipt returns the office's signed word on a claim's standing at the newest checkpoint.
func (l *Ledger) Receipt(space, typed, typedPolicy string, key envelope.SigningKey) ([]byte, error) {
	policy, err := standing.ParsePolicy(typedPolicy)
	if err != nil {
		return nil, err
	}
	return read(l, space, func(r *reader) ([]byte, error) {
		claim, err := r.FindClaim(typed)
		if err = cmp.Or(l.Damage(), err); err != nil {
			return nil, err
		}
		if !r.Has(r.Named(promotion.Claim, claim)) {
			return nil, r.Unknown(typed)
		}
		out, err := r.derive(checkpointOf(r.View), policy, claim)
		if err != nil {
			return nil, err
		}
		out.Signature = key.Sign(receiptDomain, out.unsigned())
		text, err := exactjson.Encode(out)
		if len(text) >= MaxReceipt {
			return nil, refusal.ContentOversize.New("the receipt would be over %d MiB", MaxReceipt>>20).WithHint("Hand over an export of the space instead.")
		}
		return append(text, '\n'), err
	})
}

// CheckedReceipt is what a sound receipt says.
type CheckedReceipt struct {
	standing.Outcome
	Space    string `json:"space"`
	Size     int64  `json:"log_size"`
	Included int    `json:"entries"` // proved to be in the log
	Derived  bool   `json:"derived"` // again, from a log
	Caveat   string `json:"caveat"`  // what the check does not show
}

// CheckReceipt verifies a receipt with the office's public key. Given an export,
// it also verifies that, derives the receipt from it again, and demands the same bytes.
func CheckReceipt(text []byte, key envelope.VerifyingKey, export Lines) (checked CheckedReceipt, err error) {
	if len(text) > MaxReceipt {
		return checked, refusal.BadReceipt.New("it is over %d MiB", MaxReceipt>>20)
	}
	if err := refuseEdited(text, refusal.BadReceipt); err != nil {
		return checked, err
	}
	r, ok := canonicalLine[receipt](text)
	if !ok || r.Format != receiptFormat {
		return checked, refusal.BadReceipt.New("it is not exactly one line of the format %q", receiptFormat)
	}
	signed, err := r.Checkpoint.open(key)
	if err != nil || signed.N == 0 || !key.Verifies(receiptDomain, r.unsigned(), r.Signature) {
		return checked, refusal.BadReceipt.New("the key %s did not sign it", key.ID().Short())
	}
	for _, e := range r.Entries {
		if tlog.CheckRecord(e.Proof, signed.N, signed.Hash, e.Position, tlog.RecordHash(e.Leaf)) != nil {
			return checked, refusal.BadReceipt.New("its entry %d is not in the log that it names", e.Position)
		}
	}
	checked = CheckedReceipt{Outcome: r.Outcome, Space: r.Space, Size: signed.N, Included: len(r.Entries), Derived: export != nil}
	if export == nil {
		checked.Caveat = "This cannot show what the office left out, so the standing is its word. An export of the log can."
		return checked, nil
	}
	hidden, err := r.deriveAgain(key, export)
	checked.Caveat = "The log gives the very same receipt. Later entries may have moved the claim."
	if hidden > 0 {
		checked.Caveat += " The export hides some leaves, and the newest of this space could be among them."
	}
	return checked, err
}

func (r receipt) deriveAgain(key envelope.VerifyingKey, export Lines) (hidden int64, err error) {
	policy, err := standing.ParsePolicy(string(r.Outcome.Policy))
	if err != nil {
		return 0, err
	}
	var again receipt
	var underived error
	a := &auditor{key: key, kept: map[derived.Key][]byte{}}
	a.pauseAt, a.pause = r.Checkpoint.Size(), func(v *derived.View) {
		from := &reader{index.Reader{Space: index.In(v, r.Space), Seats: a.seats, Body: func(key derived.Key) ([]byte, error) { return a.kept[key], nil }}}
		again, underived = from.derive(r.Checkpoint, policy, r.Outcome.Claim)
		hidden = a.report.Hidden
	}
	report, err := a.run(export, Expected{Checkpoint: r.Checkpoint})
	switch {
	case err != nil:
		return 0, err
	case report.Problem != nil:
		return 0, report.Problem
	case report.Space != "" && report.Space != r.Space:
		return 0, refusal.BadReceipt.New("it is of the space %s, and the log of %s", refusal.Quote(r.Space), refusal.Quote(report.Space)).WithHint("Export that space, or the whole log.")
	case bytes.Equal(again.unsigned(), r.unsigned()):
		return hidden, nil
	case underived != nil:
		return 0, refusal.ContentErased.New("content that the receipt rests on has since been erased").WithHint("Check it without the log, or get a new receipt.")
	}
	return 0, refusal.BadReceipt.New("the log gives another receipt than the one that the office signed").WithHint("Do not rely on it, or on that office.")
}

// Why is a claim's standing under one policy, with the reasons in codes and in words.
type Why struct {
	standing.Outcome
	Explanation standing.Explanation `json:"explanation"`
	Statement   string               `json:"statement"`
	Erased      bool                 `json:"erased"`
	Space       string               `json:"space"`
	Checkpoint  Checkpoint           `json:"checkpoint"` // the history that it is a function of
	// Ties are as the default policy has them, whichever was asked for.
	standing.Ties
}

// Why resolves a claim at the newest checkpoint.
func (l *Ledger) Why(space, typed, typedPolicy string) (Why, error) {
	policy, err := standing.ParsePolicy(typedPolicy)
	if err != nil {
		return Why{}, err
	}
	return read(l, space, func(r *reader) (Why, error) {
		claim, err := r.FindClaim(typed)
		if err != nil {
			return Why{}, err
		}
		why := Why{Outcome: standing.Resolve(r, policy, claim), Space: space, Checkpoint: checkpointOf(r.View)}
		why.Explanation = standing.Explain(why.Outcome)
		for e := range r.Entries(r.Named(promotion.Claim, claim)) {
			why.Statement, why.Erased = r.item(e).Text, lostItsText(r.View, e)
			why.Ties = memories.TiesIn(&r.Reader)(e)
			if e.Record.Untyped == "" {
				break
			}
		}
		return why, nil
	})
}
