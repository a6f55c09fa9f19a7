package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

type openArgs struct {
	ID       string `json:"id"`
	Offset   int    `json:"offset,omitempty"`
	Evidence int    `json:"evidence,omitempty" jsonschema:"read its claim's Nth evidence instead"`
	Skip     bool   `json:"skip,omitempty" jsonschema:"only mark it read"`
}

func (s *server) open(ctx context.Context, in openArgs) (string, error) {
	if in.Skip {
		item, err := s.client.Dismiss(ctx, in.ID)
		if err != nil {
			return "", err
		}
		return s.header(item), nil
	}
	opened, err := s.fetch(ctx, in)
	if err != nil {
		return "", err
	}
	record, notRecord := sailang.Parse(opened.Payload)
	f, source := newFrame(), "written by "+opened.From
	if opened.KeyRevoked {
		source = "written by whoever has a revoked key of " + opened.From
	}
	if in.Evidence != 0 {
		data, err := s.evidence(ctx, opened.ID, record, in.Evidence)
		if err != nil {
			return "", err
		}
		return f.page("evidence "+source, data, in.Offset)
	}
	shown := opened.Payload
	if notRecord == nil {
		shown = []byte(wholeClaim(record.ID(), record.Fields(), opened.From))
	}
	text, err := f.page(source, shown, in.Offset)
	if err != nil {
		return "", err
	}
	if cites := len(record.Fields().Evidence); notRecord == nil {
		text += fmt.Sprintf("This is a claim; its evidence count is %d. The promote tool can make it part of the ledger.\n", cites)
	}
	if opened.State == postoffice.Unread {
		s.markRead(ctx, f, opened.ID)
	}
	return s.header(opened.Item) + "\n" + text, nil
}

// markRead waits until the result that holds f is written out, and does nothing for a call that was given up.
func (s *server) markRead(ctx context.Context, f frame, ids ...envelope.Hash) {
	if ctx.Err() != nil || len(ids) == 0 {
		return
	}
	s.out.once(f, func() (failed error) {
		for _, id := range ids {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
			_, err := s.client.Dismiss(ctx, id.Hex())
			late := ctx.Err() != nil
			cancel()
			if failed = cmp.Or(failed, err); err != nil && late { // the office is stuck, and each of the rest would wait as long
				break
			}
		}
		return failed
	})
}

// fetch spends no second open on a later page of a message, or on its evidence, which leaves it unread.
func (s *server) fetch(ctx context.Context, in openArgs) (client.Opened, error) {
	if in.Offset == 0 && in.Evidence == 0 {
		return s.client.Fetch(ctx, in.ID)
	}
	opened, err := s.client.Peek(ctx, in.ID)
	if _, paid := s.paid.Load(opened.ID); err != nil || paid || opened.State == postoffice.Read {
		return opened, err
	}
	if opened, err = s.client.Fetch(ctx, in.ID); err == nil {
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
