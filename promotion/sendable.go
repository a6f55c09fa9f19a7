package promotion

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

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
