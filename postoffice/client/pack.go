package client

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
)

// packing seals the files of one sealed message, and then its cover. It holds one part at a time.
type packing struct {
	client *Client
	whole  envelope.Parsed
	to     roster.Seat
	first  envelope.Hash // the id of the message's first copy
	files  []attached

	cover   coverText // with the ids of the parts so far
	coverID envelope.Hash
	pending []byte // sealed, and not yet handed over
}

// pack starts on a message that is its own first copy, and has no other.
func (c *Client) pack(whole envelope.Parsed, to roster.Seat, files []attached) *packing {
	p := &packing{client: c, whole: whole, to: to, first: whole.ID(), files: files}
	for _, file := range files {
		p.cover.Files = append(p.cover.Files, coveredFile{File: file.File, Parts: []envelope.Hash{}})
	}
	return p
}

// each is an [outbox.Parts]. After an error it goes on with the same part, so none is sealed twice.
func (p *packing) each(hand func(container []byte) error) (err error) {
	for p.pending != nil || p.coverID == (envelope.Hash{}) {
		if p.pending == nil {
			if p.pending, err = p.next(); err != nil {
				return err
			}
		}
		if err := hand(p.pending); err != nil {
			return err
		}
		p.pending = nil
	}
	return nil
}

func (p *packing) next() ([]byte, error) {
	for i, file := range p.files {
		listed := &p.cover.Files[i]
		if len(listed.Parts) == len(file.pieces) {
			continue
		}
		payload, err := file.payload(len(listed.Parts))
		if err != nil {
			return nil, err
		}
		part, err := p.seal(postoffice.AttachmentTopic, payload)
		if err != nil {
			return nil, err
		}
		listed.Parts = append(listed.Parts, part.ID())
		return part.Bytes(), nil
	}
	return p.sealCover()
}

func (p *packing) sealCover() ([]byte, error) {
	text, err := json.Marshal(p.cover)
	if err != nil {
		return nil, err
	}
	cover, err := p.seal(postoffice.CoverTopic(p.first), append([]byte(coverMark), text...))
	if err != nil {
		return nil, err
	}
	p.coverID = cover.ID()
	return cover.Bytes(), nil
}

func (p *packing) seal(topic string, payload []byte) (envelope.Parsed, error) {
	part := Letter{Kind: DefaultKind, Topic: topic, Payload: payload}
	part.TTL, part.Ref = p.whole.Header().TTL, envelope.Ref(p.whole.ID().String())
	sealed, err := p.client.seal(part, p.to)
	if err != nil {
		return envelope.Parsed{}, err
	}
	return sealed[0], nil
}

var errPartRefused = errors.New("the office refused a part")

// deliverFiles returns the delivery of the first part that was refused, or else none.
func (s session) deliverFiles(ctx context.Context, p outbox.Parcel) (refused postoffice.Delivery, err error) {
	if p.Files == nil {
		return refused, nil
	}
	err = p.Files(func(container []byte) (err error) {
		refused, err = s.deliverParts(ctx, outbox.Parcel{ID: p.ID, Parts: [][]byte{container}})
		if err == nil && refused.Status != "" {
			return errPartRefused
		}
		return err
	})
	if errors.Is(err, errPartRefused) {
		return refused, nil
	}
	return refused, err
}

// deliverEnclosed delivers all that goes before a message. A cover that lists no file is not worth its message,
// so only a refusal of evidence or of a file is returned.
func (s session) deliverEnclosed(ctx context.Context, p outbox.Parcel) (refused postoffice.Delivery, err error) {
	refused, err = s.deliverParts(ctx, p)
	switch {
	case err != nil || refused.Status != "":
		return refused, err
	case p.Cover != nil:
		_, err = s.deliver(ctx, p.Cover)
		return refused, err
	}
	return s.deliverFiles(ctx, p)
}
