package client

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/envelope/sailang/triage"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
)

// Triaged is a page whose verdicts also rest on what the payloads claim.
type Triaged struct {
	Items   []Framed       `json:"items"`
	Cursor  string         `json:"cursor"`
	More    bool           `json:"more"`
	Profile envelope.Hash  `json:"profile"`
	Aliases []triage.Alias `json:"aliases,omitempty"`
}

// Framed is an item with its record's frame, which is a hint about the record and never stands in for it.
type Framed struct {
	postoffice.Item
	Frame string         `json:"frame,omitempty"`
	Error *refusal.Error `json:"error,omitempty"` // why its payload could not be had
}

// Triage is Scan that also decrypts each message and has the selector judge it. It marks nothing read and spends no open.
func (c *Client) Triage(ctx context.Context, q postoffice.Query, profile triage.Profile, interest triage.Interest) (t Triaged, err error) {
	me, err := c.identity("triage mail")
	if err == nil {
		_, err = profile.Sift(interest, nil)
	}
	if err != nil {
		return t, err
	}
	page, err := c.Scan(ctx, q)
	if err != nil {
		return t, err
	}
	t = Triaged{Items: make([]Framed, len(page.Items)), Cursor: page.Cursor, More: page.More, Profile: profile.ID()}
	var records [][]byte
	for seats := (directory{}); len(records) < len(page.Items); {
		const perTurn = 256 // bounds how long others queue when no daemon runs
		err := c.use(ctx, func(s session) error {
			for _, item := range page.Items[len(records):min(len(records)+perTurn, len(page.Items))] {
				record, err := s.record(ctx, seats, me, item.ID)
				if err != nil && !spoilt(err) {
					return err
				} else if err != nil {
					t.Items[len(records)].Error = refusal.From(err)
				}
				records = append(records, record)
			}
			return nil
		})
		if err != nil {
			return t, err
		}
	}
	sifted, err := profile.Sift(interest, records)
	for i, result := range sifted.Results {
		if t.Items[i].Error != nil {
			result.Rule = "UNREADABLE"
		}
		t.Items[i].Item, t.Items[i].Frame = office.Sifted(page.Items[i], postoffice.Verdict(result.Verdict), string(result.Rule)), result.Frame
	}
	t.Aliases = sifted.Aliases
	return t, err
}

// record returns a payload only if it is a record, so that a page of long prose takes no memory.
func (s session) record(ctx context.Context, seats directory, me keys.Identity, id envelope.Hash) ([]byte, error) {
	fetched, err := s.fetch(ctx, id.Prefix(), peeking)
	if err != nil {
		return nil, err
	}
	opened, err := s.open(ctx, seats, me, id.Prefix(), fetched)
	payload := opened.Payload()
	if _, notRecord := sailang.Parse(payload); notRecord != nil {
		payload = nil
	}
	return payload, err
}
