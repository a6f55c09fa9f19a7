// Package promotion is the gate between mail and memory, as far as it needs no
// ledger: what a record must have to be remembered, and what any entry must be.
// A client runs it before it discloses anything, the office before it stores
// anything, and an auditor on every entry of a log.
// It also has the entry, whose format spec/ledger.md defines. It does no I/O.
//
// Callers of the client need [ExhibitOf] for evidence, and [Filing]. To sign entries yourself, start with [Draft].
package promotion

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"unicode"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// MaxCites is the most evidence that one claim may cite.
const MaxCites = 256

// Proposal is what the gate makes of a message that it would let through. Making one writes nothing.
type Proposal struct {
	Proposal string        `json:"proposal"` // always KNOWLEDGE_CARD
	Kind     sailang.Kind  `json:"kind"`
	Subject  *string       `json:"subject"`
	Claim    string        `json:"claim"`
	Rung     *string       `json:"rung"`
	Evidence string        `json:"evidence"` // how the kind's need for evidence was met
	Envelope envelope.Hash `json:"envelope"`
	Reason   string        `json:"reason"`
	Written  bool          `json:"written_by_this_call"` // false in a proposal

	Record  envelope.Hash   `json:"record"`
	Sender  string          `json:"sender"`
	Falsify string          `json:"falsify,omitempty"`
	Cites   []envelope.Hash `json:"cites,omitempty"`
}

// Propose judges an opened envelope by its record's kind. It ignores the envelope's own kind and topic.
func Propose(opened envelope.Opened, reason string) (Proposal, sailang.Record, error) {
	record, err := sailang.Parse(opened.Payload())
	if err != nil {
		if !bytes.HasPrefix(opened.Payload(), []byte("SAIL1")) && !errors.Is(err, refusal.BOMPresent) {
			err = refusal.From(err).Code.New("the message is prose, not a record, and prose is never promoted").WithHint(
				"State it as a claim of your own that cites the message: saipost ledger claim --as %s --evidence %s 'what it shows'. Others can check it only if you add a file with a second --evidence.", opened.Header().To, opened.ID())
		}
		return Proposal{}, record, err
	}
	if err := checkCanonical(record, opened.Payload()); err != nil {
		return Proposal{}, record, err
	}
	proposal, err := Describe(record, opened.ID(), opened.Header().From, reason)
	return proposal, record, err
}

func checkCanonical(record sailang.Record, payload []byte) error {
	if !bytes.Equal(record.Bytes(), payload) {
		return refusal.PayloadMismatch.New("the payload is a record, but not in its canonical bytes")
	}
	return nil
}

// Describe is Propose for a record that is known to be the payload of an envelope.
func Describe(record sailang.Record, id envelope.Hash, sender, reason string) (Proposal, error) {
	if blank(reason) {
		return Proposal{}, refusal.BadReason.New("the reason is empty")
	}
	f := record.Fields()
	evidence, err := judge(f)
	return Proposal{
		Proposal: "KNOWLEDGE_CARD", Kind: f.Kind, Subject: orNull(f.Subject), Claim: f.Claim, Rung: orNull(f.Rung), Evidence: evidence,
		Envelope: id, Reason: reason, Record: record.ID(), Sender: sender, Falsify: f.Falsify, Cites: f.Evidence,
	}, err
}

// Judge refuses a record that could never be promoted. A hypothesis without a falsification condition is no record at all.
func Judge(record sailang.Record) error {
	_, err := judge(record.Fields())
	return err
}

func judge(f sailang.Fields) (evidence string, err error) {
	switch cited := len(f.Evidence); {
	case cited > MaxCites:
		return "", refusal.ContentOversize.New("a claim cites at most %d pieces of evidence", MaxCites)
	case f.Kind == sailang.Goal || f.Kind == sailang.Value:
		return "NOT_REQUIRED", nil
	case f.Kind == sailang.Hypothesis && cited == 0:
		return "UNEVIDENCED_HYPOTHESIS", nil
	case f.Kind == sailang.Hypothesis:
		return "EVIDENCE_SUPPORTS_WITHOUT_CONVERTING", nil
	case cited == 0:
		return "", refusal.EvidenceRequired.New("the %s cites no evidence", f.Kind.Word())
	}
	return "EVIDENCE_REF_REQUIRED_AND_PRESENT", nil
}

// blank also takes the four ASCII separators for space, as SAIMAIL does.
func blank(text string) bool {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }) == ""
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Canonical returns a record, however it was saved, in the bytes that can be promoted. Any other payload stays as it is.
func Canonical(payload []byte) []byte {
	record, err := sailang.Parse(bytes.TrimPrefix(payload, []byte("\ufeff")))
	if err != nil {
		return payload
	}
	return record.Bytes()
}

// CheckSendable refuses a claim that its recipient could not promote, by passing it through the gate as Promote will.
// Prose passes, unless it has evidence.
func CheckSendable(payload []byte, evidence []Exhibit) error {
	if !meantAsRecord(payload) && len(evidence) == 0 {
		return nil
	}
	record, err := sailang.Parse(payload)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkCanonical(record, payload), checkCarried(evidence)); err != nil {
		return err
	}
	rehearsal := Draft{Space: roster.MainSpace, Seat: "recipient", Key: envelope.NewSigningKey(envelope.NewSecret())}
	rehearsal.Claim(record, "", Filing{}, evidence)
	if _, err := rehearsal.Submission(); err != nil {
		return unpromotable(err)
	}
	return nil
}

func meantAsRecord(payload []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimPrefix(payload, []byte("\ufeff")), []byte("\n"))
	return string(bytes.TrimSuffix(first, []byte("\r"))) == "SAIL1" && len(rest) > 0
}

// checkCarried bounds what goes in the mail.
func checkCarried(evidence []Exhibit) error {
	total := 0
	for _, x := range evidence {
		total += len(x.bytes)
	}
	if total > MaxContent || len(evidence) > MaxCites {
		return refusal.ContentOversize.New("a message carries at most %d pieces of evidence, of %d MiB together",
			MaxCites, MaxContent>>20)
	}
	return nil
}

func unpromotable(err error) error {
	refused := *refusal.From(err)
	refused.Message += ", so the claim could not be promoted; nothing was sent"
	switch {
	case errors.Is(err, refusal.EvidenceRequired):
		return refused.WithHint("Give its evidence, or make it a hypothesis by saying what would falsify it, " +
			"or send it as plain text.")
	case errors.Is(err, refusal.SecretFound):
		return refused.WithHint("Take the credential out, or send it as plain text. " +
			"For a false alarm, enter it yourself with `saipost ledger claim --allow-secret REASON`.")
	}
	return &refused
}
