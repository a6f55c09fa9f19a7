package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

type checkArgs struct {
	ID       string `json:"id"`
	Verdict  string `json:"verdict" jsonschema:"confirm, dispute, replace or retract"`
	Reason   string `json:"reason,omitempty"`
	Text     string `json:"text,omitempty" jsonschema:"the replacement"`
	By       string `json:"by,omitempty" jsonschema:"or its id"`
	Evidence string `json:"evidence,omitempty"`
	Falsify  string `json:"falsify,omitempty" jsonschema:"-"`
	Space    string `json:"space,omitempty"`
}

// verdictWords has the words that plainly mean an act. One that could mean two, such as accept, is refused.
var verdictWords = map[recall.Act]string{
	recall.Confirm: "confirm confirms confirmed verify verified agree attest support supports supported true valid holds right",
	recall.Dispute: "dispute disputes disputed wrong false incorrect invalid refute refutes refuted contradict contradicts " +
		"disagree deny object challenge reject rejected decline",
	recall.Replace: "replace replaces replaced supersede supersedes superseded update amend revise edit fix",
	recall.Retract: "retract retracts retracted withdraw withdraws withdrawn forget delete remove revoke retire",
}

// mendWords mean to replace, but only beside new words.
const mendWords = "correct corrects corrected correction accept approve " + datedWords

// datedWords mean to dispute, beside a reason or evidence and no new words.
const datedWords = "outdated obsolete stale"

const verdictHint = `Give the verdict confirm if it holds, dispute with a reason if not, replace with the right words in text, ` +
	`or retract to end it. To accept a proposed replacement, give replace with the old id, and the new one in by.`

func (in checkArgs) act() (recall.Act, error) {
	word := strings.ToLower(strings.TrimSpace(in.Verdict))
	for act, words := range verdictWords {
		if hasWord(words, word) {
			return act, nil
		}
	}
	if hasWord(mendWords, word) && in.Text+in.By != "" {
		return recall.Replace, nil
	}
	if hasWord(datedWords, word) && in.Reason+in.Evidence != "" {
		return recall.Dispute, nil
	}
	return "", refusal.Usage.New("%s is not a verdict", refusal.Quote(in.Verdict)).WithHint(verdictHint)
}

func (s *server) check(ctx context.Context, in checkArgs) (string, error) {
	act, err := in.act()
	if err != nil {
		return "", err
	}
	if act != recall.Replace && in.Reason == "" {
		in.Reason, in.Text = in.Text, ""
	}
	if in.By == "" && idForm.MatchString(strings.TrimSpace(in.Text)) {
		in.By, in.Text = strings.TrimSpace(in.Text), ""
	}
	err = checkNotPath("text", in.Text)
	if err != nil {
		return "", err
	}
	evidence, took, err := s.evidenceOf(in.Evidence)
	if err != nil {
		return "", err
	}
	c, err := s.client.Ledger(in.Space).Correct(ctx, in.ID, client.Correction{
		Act: act, Reason: in.Reason, Evidence: evidence, Text: in.Text, Falsify: in.Falsify, By: in.By, Read: s.shown.whole,
	})
	if err != nil {
		return "", err
	}
	return s.corrected(c, in.Space) + took, nil
}

func (s *server) corrected(c client.Corrected, space string) string {
	spell := func(step recall.Step) string {
		call := fmt.Sprintf("check with id %s, verdict %s", quoteID(step.ID), step.Act)
		return call + only(step.By != "", ", by "+quoteID(step.By)) + only(space != "", ", space "+space)
	}
	text := strings.Join(sainote.Effect(c.Effect, spell), "\n") + "\n"
	text += only(c.Type != "" && !c.Added, sainote.Repeated+"\n")
	text += only(len(c.Withheld) > 0, "The evidence "+sainote.Withheld(c.Withheld)+".\n")
	var items string
	for _, item := range []*recall.Item{c.Item, c.Replacement} {
		if item != nil {
			items += sainote.Qualifications(*item) + "\n"
		}
	}
	if items != "" { // an imported id or author is another system's free text
		text += s.newFrame().around("as it stands now", items)
	}
	return text + citations(c.Subject.Evidence)
}

// quoteID leaves an id of ours bare.
func quoteID(id string) string {
	short := ledger.ShortName(id)
	if idForm.MatchString(short) {
		return short
	}
	return refusal.Quote(short)
}

func bearing(all []ledger.Citation, relation standing.Relation) []ledger.Citation {
	return slices.DeleteFunc(slices.Clone(all), func(c ledger.Citation) bool { return c.Relation != relation })
}
