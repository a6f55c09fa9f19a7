// Package compose holds the rules by which the command line and MCP turn what was typed into a write,
// so that the same words mean the same in both. Start with [Claim].
package compose

import (
	"reflect"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

// Claim is a claim as it was typed.
type Claim struct {
	Text     string         // the statement, or a finished record
	Fields   sailang.Fields // what else was said of it; Text and Evidence fill its Claim and Evidence
	Evidence []promotion.Exhibit
}

func (c Claim) text() string { return strings.TrimPrefix(c.Text, "\ufeff") }

// finished reports whether the text is meant as a record, even a broken one.
func (c Claim) finished() bool {
	first, _, _ := strings.Cut(c.text(), "\n")
	return strings.TrimSpace(first) == "SAIL1"
}

// Record returns the record that the text is, or else the one in which seat states it now.
func (c Claim) Record(seat string) (sailang.Record, error) {
	if c.finished() {
		if !reflect.ValueOf(c.Fields).IsZero() {
			return sailang.Record{}, refusal.Usage.New("the text is a finished record, which only evidence can go with").
				WithHint("Leave out all else that describes the claim.")
		}
		return sailang.Parse([]byte(c.text()))
	}
	fields := c.Fields
	fields.Claim = c.text()
	fields.Evidence = nil
	for _, exhibit := range c.Evidence {
		fields.Evidence = append(fields.Evidence, exhibit.Digest())
	}
	return sailang.Build(fields.WithDefaults(seat, time.Now()))
}

// Enclose makes the claim what a letter carries.
func (c Claim) Enclose(letter *client.Letter, seat string) error {
	record, err := c.Record(seat)
	if err != nil {
		return err
	}
	letter.Payload = record.Bytes()
	letter.Evidence = c.Evidence
	letter.AutoDated = !c.finished() && c.Fields.Created.IsZero()
	return nil
}

// Reading follows a delivery, and gives its kind and its topic if they are not the words that were typed.
func Reading(d postoffice.Delivery) (text string) {
	if d.Kind != "" {
		text += ", as the kind " + strings.ToLower(string(d.Kind))
	}
	if d.Topic != "" {
		text += ", on the topic " + d.Topic
	}
	return text
}

// KindNames lists the kinds of message as they are typed.
func KindNames() (kinds []string) {
	for _, kind := range envelope.Kinds() {
		kinds = append(kinds, strings.ToLower(string(kind)))
	}
	return kinds
}
