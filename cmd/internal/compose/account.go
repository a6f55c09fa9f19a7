package compose

import (
	"strings"
	"time"

	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

// Finding is one section of an account as it was typed.
type Finding struct {
	Text     string
	Evidence []promotion.Exhibit
}

// Account is a legacy account as it was typed.
type Account struct {
	Subject, Scope                    string
	Worked, Failed, Misleading, Watch Finding
	Evidence                          []promotion.Exhibit // for each of the first three findings that has none
}

// Packet returns the account as of now. It cites evidence by its digest, and carries none.
func (a Account) Packet() (legacy.Packet, error) {
	section := func(f Finding, otherwise []promotion.Exhibit) legacy.Section {
		s := legacy.Section{Text: f.Text}
		if len(f.Evidence) == 0 {
			f.Evidence = otherwise
		}
		for _, x := range f.Evidence {
			s.Evidence = append(s.Evidence, x.Digest())
		}
		return s
	}
	return legacy.Build(legacy.Fields{
		Subject:    strings.Join(strings.Fields(strings.ToLower(a.Subject)), "-"),
		Scope:      a.Scope,
		Worked:     section(a.Worked, a.Evidence),
		Failed:     section(a.Failed, a.Evidence),
		Misleading: section(a.Misleading, a.Evidence),
		Watch:      section(a.Watch, nil),
		Created:    time.Now(),
	})
}

// AccountLetter is the mail in which an account can be adopted.
func AccountLetter(packet legacy.Packet, to []string) client.Letter {
	return client.Letter{To: to, Kind: legacy.Kind, Topic: legacy.Topic, Payload: packet.Bytes()}
}
