package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

type checkArgs struct {
	ID       string `json:"id"`
	Verdict  string `json:"verdict" jsonschema:"confirms or disputes"`
	Reason   string `json:"reason,omitempty"`
	Evidence string `json:"evidence,omitempty" jsonschema:"against it"`
	Space    string `json:"space,omitempty" jsonschema:"-"`
}

const verdictHint = `Give verdict "confirms" if the evidence bears the claim out, or "disputes" with a reason if not.`

func (s *server) check(ctx context.Context, in checkArgs) (string, error) {
	l := s.client.Ledger(in.Space)
	switch strings.ToLower(strings.TrimSpace(in.Verdict)) {
	case "confirms", "confirm", "confirmed":
		return s.confirm(ctx, l, in)
	case "disputes", "dispute", "disputed":
		return s.dispute(ctx, l, in)
	}
	return "", refusal.Usage.New("%s is not a verdict", refusal.Quote(in.Verdict)).WithHint(verdictHint)
}

// confirm signs for each piece of evidence in the claim's favour that the agent has been shown whole.
func (s *server) confirm(ctx context.Context, l client.Ledger, in checkArgs) (text string, err error) {
	if in.Evidence != "" {
		return "", refusal.Usage.New("a check that confirms is of the claim's own evidence").
			WithHint("Leave evidence out, and say what you saw in reason.")
	}
	subject, err := l.Show(ctx, in.ID)
	if err != nil {
		return "", err
	}
	support := bearing(subject.Evidence, standing.Supports)
	if len(support) == 0 {
		return "", refusal.NoCheckedEvidence.New("%s has no evidence that supports a claim", refusal.Quote(in.ID)).
			WithHint("There is nothing to confirm. The ledger tool shows a claim's evidence.")
	}
	if slices.ContainsFunc(support, func(c ledger.Citation) bool { return c.Claim != support[0].Claim }) {
		return "", refusal.AmbiguousID.New("that evidence supports several claims").WithHint("Give the claim's id.")
	}
	read, err := s.onlyRead(support)
	if err != nil {
		return "", err
	}
	for _, c := range read {
		signed, err := s.sign(ctx, l, c, in.Reason)
		if err != nil {
			return text, err
		}
		text += signed
	}
	return text, nil
}

// dispute objects to a claim. Given evidence against the claim, it signs for that too.
func (s *server) dispute(ctx context.Context, l client.Ledger, in checkArgs) (string, error) {
	shown, took, err := s.exhibitOf(in.Evidence)
	if err != nil {
		return "", err
	}
	subject, err := l.Show(ctx, in.ID)
	if err != nil {
		return "", err
	}
	var against []ledger.Citation
	if subject.Claim == nil && len(subject.Evidence) == 1 && subject.Evidence[0].Relation == standing.Contradicts {
		against, err = s.onlyRead(subject.Evidence)
	}
	if err != nil {
		return "", err
	}
	r, err := l.Dispute(ctx, in.ID, shown, in.Reason)
	if err != nil {
		return "", err
	}
	text := added(r.Added, "your dispute", r.Entry) + citations(r.Subject.Evidence) + took
	if against == nil {
		return text, nil
	}
	signed, err := s.sign(ctx, l, against[0], in.Reason)
	return text + signed, err
}

func (s *server) sign(ctx context.Context, l client.Ledger, c ledger.Citation, reason string) (string, error) {
	r, err := l.Check(ctx, c.Link.Hex(), nil, reason)
	if err != nil {
		return "", err
	}
	text := added(r.Added, "your check", r.Entry) + citations(r.Subject.Evidence)
	for _, c := range r.Subject.Evidence {
		own := slices.DeleteFunc(c.Checks, func(check standing.ActOutcome) bool {
			return !strings.EqualFold(check.Seat, s.seat)
		})
		if len(own) > 0 && !slices.ContainsFunc(own, func(check standing.ActOutcome) bool { return check.Counts }) {
			text += "Your check does not count: " + strings.ReplaceAll(string(own[0].Reason), "_", " ") + ".\n"
		}
	}
	return text, nil
}

func bearing(all []ledger.Citation, relation standing.Relation) []ledger.Citation {
	return slices.DeleteFunc(slices.Clone(all), func(c ledger.Citation) bool { return c.Relation != relation })
}

// onlyRead returns the evidence that this server has returned whole, and refuses if there is none.
func (s *server) onlyRead(all []ledger.Citation) ([]ledger.Citation, error) {
	read := slices.DeleteFunc(slices.Clone(all), func(c ledger.Citation) bool { return !s.shown.whole(c.Digest) })
	if len(read) > 0 {
		return read, nil
	}
	i := slices.IndexFunc(all, func(c ledger.Citation) bool { return c.Available })
	if i < 0 {
		return nil, refusal.ContentAbsent.New("the ledger lacks the exact bytes of the evidence, so you cannot sign for it").
			WithHint("Ask whoever brought it for the bytes.")
	}
	return nil, refusal.NotOpened.New("you have not read the evidence to its end, so nothing was signed").
		WithHint("Read every page with the ledger tool, id %s, and then decide.", all[i].Digest.Short())
}
