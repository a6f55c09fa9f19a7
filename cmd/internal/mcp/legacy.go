package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/sainote"
)

type legacyArgs struct {
	Action string `json:"action,omitempty"`
	Query  string `json:"query,omitempty"`
	ID     string `json:"id,omitempty"`
	Text   string `json:"text,omitempty"` // the fields below, as lines
	Offset int    `json:"offset,omitempty"`

	Subject    string `json:"subject,omitempty" jsonschema:"-"`
	Scope      string `json:"scope,omitempty" jsonschema:"-"`
	Worked     string `json:"worked,omitempty" jsonschema:"-"`
	Failed     string `json:"failed,omitempty" jsonschema:"-"`
	Misleading string `json:"misleading,omitempty" jsonschema:"-"`
	Watch      string `json:"watch,omitempty" jsonschema:"-"`
	Evidence   string `json:"evidence,omitempty" jsonschema:"-"`
	To         string `json:"to,omitempty" jsonschema:"-"`
}

const accountFields = "Call again with action write, and these lines in text. subject: a few words that a successor " +
	"would ask for. scope: where you saw this. worked: ... failed: ... misleading: what looked right but was wrong. " +
	"watch: what to watch next. evidence: text or file paths. Where there is nothing to report, say so. " +
	"It is kept for your own seat, unless a line to: names others."

// fieldLine is a line that may start a field, also as Markdown would have it.
var fieldLine = regexp.MustCompile(`^(?:[-*#]+ )?\**([A-Za-z]+)\**:\**(.*)`)

// withLines moves the lines of the text to the fields that they name. Any other line continues the one before it.
// So does a label that comes again in the evidence, as a log may have any.
func (in legacyArgs) withLines() (legacyArgs, error) {
	fields := map[string]*string{
		"subject": &in.Subject, "scope": &in.Scope, "worked": &in.Worked, "failed": &in.Failed,
		"misleading": &in.Misleading, "watch": &in.Watch, "evidence": &in.Evidence, "to": &in.To,
	}
	text := strings.TrimSpace(strings.TrimPrefix(in.Text, "\ufeff"))
	in.Text = ""
	open := &in.Text
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		match := fieldLine.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil || fields[strings.ToLower(match[1])] == nil {
			*open += "\n" + line
			continue
		}
		name := strings.ToLower(match[1])
		switch {
		case *fields[name] == "":
			open = fields[name]
			*open = match[2]
		case open == &in.Evidence:
			*open += "\n" + line
		default:
			return in, refusal.Usage.New("the account has %s twice; nothing was written", name).WithHint(accountFields)
		}
	}
	in.Evidence = strings.TrimSpace(in.Evidence)
	return in, nil
}

func (s *server) legacy(ctx context.Context, in legacyArgs) (string, error) {
	action := strings.ToLower(strings.TrimSpace(in.Action))
	writes := in.Worked+in.Failed+in.Misleading+in.Watch+in.Text != ""
	switch {
	case action == "write", action == "" && writes:
		return s.writeAccount(ctx, in)
	case action == "adopt":
		return s.adoptAccount(ctx, in)
	case action == "" && in.ID != "": // an account's id, or else a message's
		text, err := s.searchAccounts(ctx, in)
		if errors.As(err, new(misplaced)) {
			return s.adoptAccount(ctx, in)
		}
		return text, err
	case action == "", action == "search", action == "show", action == "list", action == "read":
		return s.searchAccounts(ctx, in)
	}
	return "", unknownAction(action)
}

func (s *server) accountOf(in legacyArgs) (account compose.Account, took string, err error) {
	var missing []string
	need := func(name, value string) string {
		if strings.TrimSpace(value) == "" {
			missing = append(missing, name)
		}
		return strings.Join(strings.Fields(value), " ")
	}
	account.Subject, account.Scope = need("subject", in.Subject), need("scope", in.Scope)
	account.Worked.Text, account.Failed.Text = need("worked", in.Worked), need("failed", in.Failed)
	account.Misleading.Text, account.Watch.Text = need("misleading", in.Misleading), need("watch", in.Watch)
	need("evidence", in.Evidence)
	switch {
	case missing != nil:
		return account, "", refusal.Usage.New("the account lacks %s; nothing was written", strings.Join(missing, ", ")).
			WithHint(accountFields)
	case in.Query+in.ID+in.Text != "":
		return account, "", refusal.Usage.New("an account has no query or id, and no text before its first field; nothing was written").WithHint(accountFields)
	}
	account.Evidence, took, err = s.evidenceOf(in.Evidence)
	if errors.Is(err, refusal.EmptyInput) {
		err = refusal.LegacyEvidenceRequired.New("an account needs evidence; nothing was written").
			WithHint("Give a file's path, or a few lines of what you saw.")
	}
	return account, took, err
}

// writeAccount also adopts the seat's own copy, whose mail would otherwise expire before a successor came.
func (s *server) writeAccount(ctx context.Context, in legacyArgs) (string, error) {
	in, err := in.withLines()
	if err != nil {
		return "", err
	}
	account, text, err := s.accountOf(in)
	if err != nil {
		return "", err
	}
	packet, err := account.Packet()
	if err != nil {
		return "", err
	}
	deliveries, err := s.client.Send(ctx, compose.AccountLetter(packet, listOf(cmp.Or(in.To, s.seat))))
	for _, d := range deliveries {
		switch {
		case d.Status != postoffice.Accepted && d.Status != postoffice.Duplicate:
			text += line{string(d.Status), "to", d.To, string(d.Code)}.String() + "\n"
			err = cmp.Or(err, d.Err())
		case s.isSelf(d.To):
			_, errKeep := s.client.Dismiss(ctx, d.ID.Hex())
			var kept string
			if errKeep == nil {
				kept, errKeep = s.adoptAccount(ctx, legacyArgs{ID: d.ID.Hex()})
			}
			text += cmp.Or(kept, "Sent "+d.ID.Short()+" to your own seat, but it is yet to be opened and adopted.\n")
			err = cmp.Or(err, errKeep)
		default:
			text += fmt.Sprintf("Sent %s to %s, who keeps it by adopting it.\n", d.ID.Short(), d.To)
		}
	}
	return text, err
}

func (s *server) adoptAccount(ctx context.Context, in legacyArgs) (string, error) {
	id := cmp.Or(in.ID, in.Query)
	if id == "" {
		return "", refusal.Usage.New("adopt needs id: that of a message with an account, which you have opened").
			WithHint("Find it with scan, under the topic legacy.")
	}
	if err := takesOnly("adopt", in, "action", "id", "query"); err != nil {
		return "", err
	}
	entry, added, err := s.client.Adopt(ctx, id)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("The account %s is %skept for %s for good, outside the ledger.\n",
		entry.ID().Short(), only(!added, "already "), s.seat), nil
}

func (s *server) searchAccounts(ctx context.Context, in legacyArgs) (string, error) {
	if err := takesOnly("search", in, "action", "query", "id", "text", "subject", "scope", "offset"); err != nil {
		return "", err
	}
	query := strings.TrimSpace(in.Query + " " + in.Text + " " + in.Subject + " " + in.Scope)
	found, err := s.client.SearchLegacy(ctx, query)
	if err != nil {
		return "", err
	}
	var accounts strings.Builder
	for _, a := range found.Items {
		if strings.HasPrefix(a.Entry.ID().Hex(), strings.TrimPrefix(in.ID, "sha256:")) {
			accounts.WriteString(sainote.Account(a.Entry, a.KeyRevoked, a.Unverified))
		}
	}
	var text string
	switch {
	case accounts.Len() > 0:
		text, err = s.newFrame().page("accounts left for your seat, which prove nothing", []byte(accounts.String()), in.Offset)
	case in.ID != "":
		refused := refusal.UnknownEntry.New("%s has adopted no such account as %s", s.seat, refusal.Quote(in.ID))
		err = misplaced{refused.WithHint("Give no arguments, to list all. A message's id goes with the action adopt.")}
	case query != "":
		text = "No account of " + s.seat + " has any of those words. Leave query out to list all.\n"
	default:
		text = s.seat + " has adopted no account. One that was sent to you is in scan, under the topic legacy.\n"
	}
	return text + only(len(found.Damaged) > 0, fmt.Sprintf("Left out, as they are damaged: %d.\n", len(found.Damaged))), err
}
