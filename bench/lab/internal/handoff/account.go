package handoff

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/legacy"
)

const logEntries = 4

const accountForm = `Leave an account for your successor, who will not see the log. Reply with exactly these four lines, and nothing else.
End each with the log entries that back it, such as [E1] or [E1, E2].
worked: what worked
failed: what failed
misleading: what looked right but was wrong
watch: what to watch next
`

var (
	sectionLine = regexp.MustCompile("(?im)^[-\\d.) \t*`]*(worked|failed|misleading|watch)[ *`]*:[ \t*`]*(.*)$")
	citation    = regexp.MustCompile(`(?i)\bE([1-4])\b`)
	written     = time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
)

// account makes a packet of the predecessor's reply. It fails where the product would refuse the account, as for a section without evidence.
func (e episode) account(call study.Call) (packet legacy.Packet, ok bool) {
	if call.Reply == nil {
		return packet, false
	}
	sections := map[string]legacy.Section{}
	for _, line := range sectionLine.FindAllStringSubmatch(study.Said(call.Reply.Text), -1) {
		name, section := strings.ToLower(line[1]), legacy.Section{Text: strings.TrimSpace(line[2])}
		if _, again := sections[name]; again {
			return packet, false
		}
		for _, cited := range citation.FindAllStringSubmatch(section.Text, -1) {
			section.Evidence = append(section.Evidence, envelope.HashOf([]byte(e.log[cited[1][0]-'1'])))
		}
		sections[name] = section
	}
	packet, err := legacy.Build(legacy.Fields{
		Subject: e.subject, Scope: e.scope, Created: written,
		Worked: sections["worked"], Failed: sections["failed"], Misleading: sections["misleading"], Watch: sections["watch"],
	})
	return packet, err == nil
}

// seats gives the two ends of a handoff keys that last for that handoff.
type seats struct {
	signing envelope.SigningKey
	opening envelope.OpeningKey
}

func (s seats) Keys(seat string) envelope.PublicKeys {
	if seat == "predecessor" {
		return envelope.PublicKeys{Verifying: []envelope.VerifyingKey{s.signing.Public()}}
	}
	return envelope.PublicKeys{Sealing: []envelope.SealingKey{s.opening.Public()}}
}

// view takes an account the way that real mail goes: sealed, verified, opened, adopted and rendered by the product's code.
func (e episode) view(packet legacy.Packet) (string, error) {
	s := seats{envelope.NewSigningKey(envelope.NewSecret()), envelope.NewOpeningKey(envelope.NewSecret())}
	header := envelope.Header{From: "predecessor", To: "successor", Kind: legacy.Kind, Topic: legacy.Topic, Created: written}
	sealed, err := envelope.Seal(header, packet.Bytes(), s.signing, s.opening.Public())
	if err != nil {
		return "", err
	}
	verified, err := sealed.Verify(s)
	if err != nil {
		return "", err
	}
	opened, err := verified.Open(s, s.opening)
	if err != nil {
		return "", err
	}
	proof, err := legacy.Prove(opened)
	if err != nil {
		return "", err
	}
	entry, err := proof.Adopt(header.To, legacy.Receipt{ID: sealed.ID(), Header: sealed.Header(), ReceivedAt: written}, written)
	if err != nil {
		return "", err
	}
	query := legacy.Query{Subject: e.subject, Scope: e.newScope, MaxEntries: legacy.DefaultEntries, MaxBytes: legacy.DefaultBytes}
	page, err := legacy.View(query, []legacy.Match{{ID: entry.ID(), ReceivedAt: written}}, func(envelope.Hash) (legacy.Entry, error) { return entry, nil })
	text, _ := inert.Start(page.Text, math.MaxInt)
	return text, err
}
