package client

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Enclosures is what a sender has signed about a message besides its payload. Like that, it is data.
type Enclosures struct {
	AlsoTo []string `json:"also_to,omitempty"` // the other seats that it was sent to
	Files  []File   `json:"files,omitempty"`
	// CoverError says why those two are not known, if the part that has them cannot be read.
	CoverError *postoffice.Error `json:"cover_error,omitempty"`
}

const coverMark = "SAIPOST-COVER1\n"

// coverText is the JSON of a cover. spec/teams.md defines it.
type coverText struct {
	To    []string      `json:"to,omitempty"` // every recipient, if there are several
	Files []coveredFile `json:"files,omitempty"`
}

type coveredFile struct {
	File
	Parts []envelope.Hash `json:"parts"`
}

// partOpener verifies and decrypts a part of one message, and fetches it first if it lacks its container.
type partOpener func(ctx context.Context, s session, part op.Part) (envelope.Opened, error)

// mailParts opens the parts of a seat's mail.
func mailParts(seats directory, recipient keys.Identity) partOpener {
	return func(ctx context.Context, s session, part op.Part) (opened envelope.Opened, err error) {
		fetched := op.Fetched{Item: postoffice.Item{ID: part.ID}, Container: part.Container}
		if fetched.Container == nil {
			if fetched, err = s.fetch(ctx, part.ID.Prefix(), peeking); err != nil {
				return opened, err
			}
		}
		return s.open(ctx, seats, recipient, part.ID.Prefix(), fetched)
	}
}

// enclosures reads a message's cover, if it has one. It fails only where asking again may succeed:
// no cover, however it was made, keeps its message from being opened.
func (s session) enclosures(
	ctx context.Context, whole envelope.Opened, cover *op.Part, open partOpener,
) (e Enclosures, err error) {
	if cover == nil {
		return e, nil
	}
	opened, err := open(ctx, s, *cover)
	if err == nil {
		e, err = readCover(whole, opened, open)
	}
	if err == nil || isPassing(ctx, err) {
		return e, err
	}
	const text = "who else got %s and which files it has cannot be read: %s"
	damaged := refusal.AttachmentDamaged.New(text, whole.ID().Short(), refusal.From(err).Message)
	return Enclosures{CoverError: damaged}, nil
}

// isPassing reports whether an error is about the moment or the way to the office, and not about a part.
func isPassing(ctx context.Context, err error) bool {
	return ctx.Err() != nil || refusal.From(err).Code.Temporary() || transport.OutOfReach(err)
}

func readCover(whole, cover envelope.Opened, open partOpener) (e Enclosures, err error) {
	h, of := cover.Header(), whole.Header()
	if h.From != of.From || h.FromKey != of.FromKey || h.To != of.To || string(h.Ref) != whole.ID().String() {
		return e, refusal.BundleInvalid.New("the office sent the cover of another message")
	}
	var text coverText
	encoded, marked := bytes.CutPrefix(cover.Payload(), []byte(coverMark))
	if !marked || json.Unmarshal(encoded, &text) != nil {
		return e, refusal.BadAttachment.New("its cover is malformed")
	}
	if err := text.check(); err != nil {
		return e, err
	}
	e.AlsoTo = slices.DeleteFunc(text.To, func(name string) bool { return strings.EqualFold(name, of.To) })
	for _, listed := range text.Files {
		listed.parts, listed.open = listed.Parts, open
		e.Files = append(e.Files, listed.File)
	}
	return e, nil
}

// check holds a cover to the limits that its sender should have kept.
func (t coverText) check() error {
	if len(t.To) > maxRecipients {
		return refusal.BadAttachment.New("its cover names over %d seats", maxRecipients)
	}
	for _, name := range t.To {
		if envelope.CheckSeat(name) != nil {
			return refusal.BadAttachment.New("its cover has a name that is no seat's")
		}
	}
	var names []string
	room := int64(MaxAttached)
	for _, file := range t.Files {
		if file.Size < 0 || file.Size > room || int64(len(file.Parts)) != (file.Size+pieceSize-1)/pieceSize {
			return refusal.BadAttachment.New("the size of %s is past the limit, or not that of its parts",
				refusal.Quote(file.Name))
		}
		room -= file.Size
		names = append(names, file.Name)
	}
	return checkFileNames(names)
}
