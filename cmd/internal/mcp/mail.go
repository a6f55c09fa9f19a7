package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
)

const (
	usualRows = 20
	maxRows   = 100
	maxWait   = 50
)

type sendArgs struct {
	To        string `json:"to,omitempty" jsonschema:"seats or @list; omit with reply_to"`
	Text      string `json:"text"`
	Kind      string `json:"kind,omitempty" jsonschema:"question, warning or discovery"`
	Topic     string `json:"topic,omitempty" jsonschema:"not secret"`
	ReplyTo   string `json:"reply_to,omitempty"`
	All       bool   `json:"all,omitempty" jsonschema:"reply to all"`
	Attach    string `json:"attach,omitempty" jsonschema:"file paths"`
	Wait      bool   `json:"wait,omitempty" jsonschema:"for the answers"`
	Urgent    bool   `json:"urgent,omitempty" jsonschema:"read first; rationed"`
	Key       string `json:"key,omitempty" jsonschema:"makes a retry safe"`
	Evidence  string `json:"evidence,omitempty" jsonschema:"text or file path"`
	Falsify   string `json:"falsify,omitempty" jsonschema:"what would disprove it"`
	ClaimKind string `json:"claim_kind,omitempty" jsonschema:"-"`
	Subject   string `json:"subject,omitempty"`
	Seconds   int    `json:"timeout_seconds,omitempty" jsonschema:"-"`
}

func (s *server) send(ctx context.Context, in sendArgs) (text string, err error) {
	if in.Seconds > 0 && !in.Wait {
		return "", refusal.Usage.New("timeout_seconds goes with wait; nothing was sent").
			WithHint("Give wait too, to wait for the answers.")
	}
	letter := client.Letter{
		To: listOf(in.To), Kind: envelope.Kind(in.Kind), Topic: in.Topic, Payload: []byte(in.Text), ReplyTo: in.ReplyTo, Key: in.Key,
	}
	letter.ReplyAll, letter.Urgent = in.All, in.Urgent
	if letter.Attachments, err = s.attachmentsOf(ctx, in.Attach); err != nil {
		return "", err
	}
	if len(letter.To) == 0 && in.ReplyTo == "" {
		return "", refusal.Usage.New("the message has no recipient").WithHint("Give to, or reply_to. The seats tool lists who can be written to.")
	}
	if strings.TrimSpace(in.Text) == "" && in.Attach == "" {
		return "", refusal.EmptyInput.New("the message is empty; nothing was sent")
	}
	if in.Evidence+in.Falsify+in.ClaimKind != "" {
		if text, err = s.encloseClaim(&letter, in); err != nil {
			return "", err
		}
	} else {
		letter.Subject = in.Subject
	}
	if in.Wait {
		seconds := min(cmp.Or(in.Seconds, maxWait), maxWait)
		answers, err := s.ask(ctx, letter, time.Duration(seconds)*time.Second)
		return text + answers, err
	}
	deliveries, err := s.client.Send(ctx, letter)
	if err != nil {
		return "", err
	}
	for _, d := range slices.Backward(deliveries) {
		id := only(d.Status != postoffice.Skipped, d.ID.Short())
		text = line{string(d.Status), id, "to", d.To, string(d.Code), sainote.Absence(d)}.String() + compose.Reading(d) + "\n" + text
		err = cmp.Or(d.Err(), err)
	}
	return text + only(s.leases.find(in.ReplyTo) != nil, "The job is still yours: end it with the job tool.\n"), err
}

// encloseClaim makes the letter a claim, and says which files it took as evidence.
func (s *server) encloseClaim(letter *client.Letter, in sendArgs) (took string, err error) {
	claim := compose.Claim{Text: in.Text}
	claim.Fields = sailang.Fields{Kind: sailang.Kind(in.ClaimKind), Falsify: in.Falsify, Subject: in.Subject}
	if claim.Evidence, took, err = s.evidenceOf(in.Evidence); err != nil {
		return "", err
	}
	err = claim.Enclose(letter, s.seat)
	if err != nil && !errors.Is(err, refusal.Usage) {
		return "", refusal.From(err).
			WithHint("A claim is plain text. Its claim_kind is fact, observation, hypothesis, goal or value; only a hypothesis has falsify.")
	}
	return took, err
}

type scanArgs struct {
	State  string `json:"state,omitempty" jsonschema:"unread (default), read, expired or all"`
	From   string `json:"from,omitempty"`
	Topic  string `json:"topic,omitempty"`
	Kind   string `json:"kind,omitempty" jsonschema:"-"`
	To     string `json:"to,omitempty" jsonschema:"-"`
	Sent   bool   `json:"sent,omitempty"`
	Owed   bool   `json:"owed,omitempty" jsonschema:"unanswered questions"`
	Words  string `json:"words,omitempty" jsonschema:"to search for"`
	Thread string `json:"thread,omitempty" jsonschema:"a message id"`
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty" jsonschema:"-"`
}

func (s *server) scan(ctx context.Context, in scanArgs) (string, error) {
	limit := min(cmp.Or(in.Limit, usualRows), maxRows)
	err := cmp.Or(takeOne("from", &in.From), takeTopic(&in.Topic))
	if err != nil {
		return "", err
	}
	q := postoffice.Query{State: postoffice.State(in.State), From: in.From, Topic: in.Topic, Cursor: in.Cursor, Limit: limit}
	q.Kind = envelope.Kind(in.Kind)
	q.To, q.Sent, q.Owed, q.SkipHeld = in.To, in.Sent, in.Owed, true
	q.Asker = s.asker()
	if in.Words != "" && in.Thread == "" {
		return s.search(ctx, in.Words, q)
	}
	if strings.EqualFold(in.State, "all") && in.Thread != "" { // as a thread is listed anyway
		in.State = ""
	}
	var page postoffice.Page
	if in.Thread == "" {
		page, err = s.client.Scan(ctx, q)
	} else if err = takesOnly("thread", in, "thread", "cursor", "limit"); err == nil {
		page, err = s.client.Thread(ctx, in.Thread, in.Cursor, limit)
	}
	switch {
	case err != nil:
		return "", err
	case len(page.Items) > 1 && wireSize(s.listed(page)) > smallPage:
		in.Limit = len(page.Items) / 2
		return s.scan(ctx, in)
	case q.Sent || q.Owed:
		return s.shelved(q, page), nil
	case in.Thread != "":
		return keptForAskers(page.Items) + cmp.Or(s.listed(page), "No more of this thread."), nil
	}
	return s.inboxPage(ctx, q, page, "No such mail for "+s.seat+"."), nil
}

type waitArgs struct {
	Cursor    string `json:"cursor,omitempty" jsonschema:"only newer mail"`
	From      string `json:"from,omitempty"`
	Topic     string `json:"topic,omitempty" jsonschema:"-"`
	Kind      string `json:"kind,omitempty" jsonschema:"-"`
	AnswersTo string `json:"answers_to,omitempty" jsonschema:"ids you sent: only their answers"`
	Seconds   *int   `json:"timeout_seconds,omitempty"`
}

func (s *server) wait(ctx context.Context, in waitArgs) (string, error) {
	if err := cmp.Or(takeOne("from", &in.From), takeTopic(&in.Topic)); err != nil {
		return "", err
	}
	seconds := min(*cmp.Or(in.Seconds, new(maxWait)), maxWait)
	if in.AnswersTo != "" {
		return s.resume(ctx, in, time.Duration(seconds)*time.Second)
	}
	q := postoffice.Query{From: in.From, Topic: in.Topic, Kind: envelope.Kind(in.Kind), Cursor: in.Cursor, Limit: usualRows}
	q.Asker = s.asker()
	page, err := s.client.Wait(ctx, q, time.Duration(seconds)*time.Second)
	if err == nil && len(page.Items) > 0 {
		err = s.wake(ctx, page.Items...)
	}
	if err != nil {
		return "", err
	}
	none := fmt.Sprintf("Nothing came for %s in %d s.", s.seat, seconds)
	if in.Seconds != nil && *in.Seconds > maxWait {
		none += " That is the longest for one call: repeat it to wait on."
	}
	return s.newMatters(ctx) + s.inboxPage(ctx, q, page, none), nil
}

func (s *server) listed(page postoffice.Page) (text string) {
	for _, item := range page.Items {
		text += s.header(item) + "\n"
	}
	return text + only(page.More, "There is more: repeat the call with cursor "+page.Cursor)
}

// inboxPage says when a filter or a cursor passes over unread mail, which an agent would otherwise never see.
func (s *server) inboxPage(ctx context.Context, q postoffice.Query, page postoffice.Page, none string) string {
	text := s.listed(page)
	if page.More {
		return text
	}
	state := postoffice.State(strings.ToUpper(string(q.State)))
	filtered := q.From+q.Topic+string(q.Kind) != "" || state == postoffice.Read || state == postoffice.Expired
	if text == "" {
		text = none + "\n"
		if filtered || q.Cursor != "" {
			unread, err := s.client.Scan(ctx, postoffice.Query{Limit: 1, SkipHeld: true, Asker: q.Asker})
			if err == nil && len(unread.Items) > 0 {
				text += "Other mail is still unread: scan with no arguments lists it.\n"
			}
		}
	}
	return text + "cursor " + page.Cursor + only(filtered, " (only for the same filter: it is past other mail too)")
}
