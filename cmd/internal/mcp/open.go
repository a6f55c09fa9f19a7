package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

type openArgs struct {
	ID       string `json:"id"`
	Offset   int    `json:"offset,omitempty"`
	Evidence int    `json:"evidence,omitempty" jsonschema:"read its Nth"`
	File     string `json:"file,omitempty" jsonschema:"read this attachment"`
	Save     string `json:"save,omitempty" jsonschema:"folder for attachments"`
	Skip     bool   `json:"skip,omitempty" jsonschema:"only mark it read"`
}

func (s *server) open(ctx context.Context, in openArgs) (string, error) {
	if in.Skip {
		if err := takesOnly("skip", in, "id", "skip"); err != nil {
			return "", err
		}
		item, err := s.client.Dismiss(ctx, in.ID)
		if err != nil {
			return "", err
		}
		return s.header(item), nil
	}
	if in.File+in.Save != "" {
		return s.openFiles(ctx, in)
	}
	if s.leases.find(in.ID) != nil {
		return s.showJob(ctx, jobArgs{ID: in.ID, Offset: in.Offset})
	}
	opened, err := s.fetch(ctx, in)
	if err != nil {
		return "", err
	}
	record, notRecord := sailang.Parse(opened.Payload)
	f, source := s.newFrame(), sourceOf(opened.From, opened.KeyRevoked)
	if in.Evidence != 0 {
		data, err := s.evidence(ctx, opened.ID, record, in.Evidence)
		if err != nil {
			return "", err
		}
		return s.pageOfEvidence("evidence "+source, data, in.Offset)
	}
	shown := opened.Payload
	if notRecord == nil {
		shown = []byte(wholeClaim(record.ID(), record.Fields(), opened.From))
	}
	text, err := f.page(source, shown, in.Offset)
	if err != nil {
		return "", err
	}
	text += only(in.Offset == 0, f.enclosed(opened.ID, opened.Enclosures))
	if notRecord == nil {
		cites := len(record.Fields().Evidence)
		text += fmt.Sprintf("This is a claim; its evidence count is %d. The promote tool can make it part of the ledger.\n", cites)
	}
	if opened.Kind == legacy.Kind && opened.Topic == legacy.Topic && s.isSelf(opened.To) {
		text += "This is an account for a successor. The legacy tool keeps it for good, with action adopt and this id.\n"
	}
	if opened.State == postoffice.Unread && s.isSelf(opened.To) {
		text += s.markReadIfWhole(ctx, f, opened.ID, shown, in.Offset)
	}
	return s.header(opened.Item) + "\n" + text, nil
}

// markReadIfWhole has a message marked read once its pages are all out, and says if this one does not finish it.
func (s *server) markReadIfWhole(ctx context.Context, f frame, id envelope.Hash, shown []byte, offset int) string {
	from, end, reached := offset, f.size.end(shown, offset), s.shown.reached(id)
	if reached == 0 && f.size.startsPage(shown, offset) { // the offset came from a server that the host has since restarted
		from = 0
	}
	s.out.once(f, func() {
		if s.shown.add(id, from, end, len(shown)) {
			s.markRead(ctx, id)
		}
	})
	switch {
	case from > reached:
		return fmt.Sprintf("It stays unread, as you have not read it from offset %d.\n", reached)
	case end < len(shown):
		return "It stays unread until its last page.\n"
	}
	return ""
}

func (size pageSize) startsPage(data []byte, offset int) bool {
	start := 0
	for start < offset {
		start = size.end(data, start)
	}
	return start == offset && offset < len(data)
}

// markRead outlasts the call, and an office that is busy or out of reach: the agent has the mail already.
func (s *server) markRead(ctx context.Context, ids ...envelope.Hash) {
	const patience = 10 * time.Minute
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	for _, id := range ids {
		err := s.dismiss(ctx, id)
		for err != nil && refusal.From(err).Code.Temporary() {
			if !s.pause(ctx) {
				s.warn(refusal.From(err))
				return
			}
			err = s.dismiss(ctx, id)
		}
		if err != nil {
			s.warn(refusal.From(err))
		}
	}
}

func (s *server) dismiss(ctx context.Context, id envelope.Hash) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := s.client.Dismiss(ctx, id.Hex())
	if err != nil && ctx.Err() != nil {
		return refusal.OfficeBusy.New("the office gave no answer, so %s stays unread", id.Short())
	}
	return err
}

// pause reports false if ctx or the session ended first.
func (s *server) pause(ctx context.Context) bool {
	select {
	case <-time.After(time.Second):
		return true
	case <-ctx.Done():
	case <-s.out.closed:
	}
	return false
}

// fetch spends no second open on a later page of a message, or on its evidence, which leaves it unread.
func (s *server) fetch(ctx context.Context, in openArgs) (client.Opened, error) {
	if in.Offset == 0 && in.Evidence == 0 {
		return s.pay(ctx, in.ID)
	}
	return s.goOn(ctx, in.ID)
}

// goOn spends an open only on unread mail that has not had one.
func (s *server) goOn(ctx context.Context, id string) (client.Opened, error) {
	opened, err := s.client.Peek(ctx, id)
	_, paid := s.paid.Load(opened.ID)
	if err != nil || paid || opened.State == postoffice.Read {
		return opened, err
	}
	return s.pay(ctx, id)
}

func (s *server) pay(ctx context.Context, id string) (client.Opened, error) {
	opened, err := s.client.Fetch(ctx, id)
	if err == nil {
		s.paid.Store(opened.ID, true)
	}
	return opened, err
}

func (s *server) evidence(ctx context.Context, id envelope.Hash, record sailang.Record, n int) ([]byte, error) {
	exhibits, err := s.client.Evidence(ctx, id.Hex(), record)
	if err != nil {
		return nil, err
	}
	if n < 1 || n > len(exhibits) {
		return nil, refusal.Usage.New("the message has %d pieces of evidence", len(exhibits)).WithHint("Count them from 1, or leave evidence out.")
	}
	data, here := exhibits[n-1].Bytes()
	if !here {
		return nil, refusal.ContentAbsent.New("the evidence %s is only cited", exhibits[n-1].Digest().Short()).WithHint("Ask its sender for it.")
	}
	return data, nil
}
