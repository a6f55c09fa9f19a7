package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
)

// Documents is the governed documents of one space.
type Documents struct {
	ledger Ledger
	// Run is recorded with each write. It starts as the id that the agent's host has set in the environment, if any.
	Run string
	// Policy, if set, sees each write before it is signed, and refuses it by returning an error.
	// It binds this program alone: the operator's rules bind every writer.
	Policy func(ctx context.Context, e Edit, before, after string) error
	// AfterWrite, if set, hears of each change that this has applied or left pending. Its failure is only logged.
	AfterWrite func(ctx context.Context, written document.Document) error
}

// Documents returns those of the space.
func (l Ledger) Documents() Documents {
	run := cmp.Or(os.Getenv("AGENT_SESSION_ID"), os.Getenv("AGENT_CRON_SESSION"), os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CODEX_THREAD_ID"), os.Getenv("GEMINI_SESSION_ID"))
	if marker := os.Getenv("AGENT_PARENT_START_MARKER"); run == "" && marker != "" {
		run = "proc:" + marker
	}
	return Documents{ledger: l, Run: strings.ToValidUTF8(run, "\ufffd")}
}

// List returns each document's current revision, without its text, and the rules.
func (d Documents) List(ctx context.Context) (document.Index, error) {
	return witnessed(ctx, d.ledger, op.ListDocuments, d.ledger.in())
}

// Get returns a revision, or with 0 the current one. One that was erased says so, and has no text.
func (d Documents) Get(ctx context.Context, name string, revision int64) (document.Document, error) {
	return witnessed(ctx, d.ledger, op.GetDocument, op.Revision{InSpace: d.ledger.in(), Name: name, Revision: revision})
}

// Change returns one write by its id, whatever became of it.
func (d Documents) Change(ctx context.Context, id string) (document.Document, error) {
	return witnessed(ctx, d.ledger, op.GetChange, op.Subject{InSpace: d.ledger.in(), ID: id})
}

// Log lists the writes of one document, or with no name of all, from a position. A zero limit means 100.
func (d Documents) Log(ctx context.Context, name string, from, limit int64) (ledger.Listing[document.Change], error) {
	return witnessed(ctx, d.ledger, op.ListChanges, op.Changes{InSpace: d.ledger.in(), Name: name, From: from, Limit: limit})
}

// Open lists the conflicts, and the changes that wait for an approver, from a position. A zero limit means 100.
func (d Documents) Open(ctx context.Context, from, limit int64) (ledger.Listing[document.Change], error) {
	return witnessed(ctx, d.ledger, op.ListConflicts, op.Range{InSpace: d.ledger.in(), From: from, Limit: limit})
}

// at returns a revision to work on. Revision 0 is empty, and one that is yet to come is the current one.
func (d Documents) at(ctx context.Context, name string, revision int64) (doc document.Document, err error) {
	if revision > 0 {
		if doc, err = d.Get(ctx, name, revision); errors.Is(err, refusal.UnknownEntry) {
			doc, err = d.Get(ctx, name, 0)
		}
	}
	return doc, err
}

// Diff shows what a change does to its base.
func (d Documents) Diff(ctx context.Context, change document.Document) (string, error) {
	base, err := d.at(ctx, change.Name, change.Base)
	if errors.Is(err, refusal.UnknownDocument) {
		err = nil
	}
	if change.Erased {
		err = refusal.ContentErased.New("the text of the change %s was erased", change.Entry.Short())
	}
	return document.Diff(fmt.Sprintf("%s, revision %d", change.Name, base.Revision), "change "+change.Entry.Short(), base.Text, change.Text), err
}

// Edit is a write before it is signed.
type Edit struct {
	Name string
	Base int64 // the revision that its writer read, or 0 for a new document
	document.Patch
	Reason string
	// Resolves is the id of an open change whose place this takes. It lends its Name, and its Patch if Op is empty.
	// Such a write is stored with the change's closing or not at all, and so is never queued.
	Resolves string
}

// Write applies a patch to its base, and enters the whole result. The change is applied, or pending if the document is
// protected. If Base is not the current revision it is queued as a conflict, and refused as REJECT_STALE_WRITE.
// Repeating a write that was applied, or that still waits, adds nothing: the answer is about the first, and says so.
func (d Documents) Write(ctx context.Context, e Edit) (document.Document, error) {
	draft, err := d.ledger.draft(ctx)
	var open document.Document
	if err == nil && e.Resolves != "" {
		e, open, err = d.resolving(ctx, e)
	}
	var prose promotion.Prose
	if err == nil {
		draft.Revises(open.Text)
		e.Name, prose, err = d.apply(ctx, draft, e)
	}
	if err != nil {
		return document.Document{}, err
	}
	if done, repeat, err := d.writtenBefore(ctx, e, open, draft.Seat, prose.Text); repeat || err != nil {
		done.Repeat = repeat
		return done, err
	}
	id := draft.Record(promotion.Record{Class: promotion.Document, Name: e.Name, Base: e.Base}, &prose, e.Reason)
	if e.Resolves != "" {
		draft.Verdict(promotion.Judgment{Act: promotion.Resolve, Target: open.Entry}, "")
	}
	written, err := d.ledger.enter(ctx, draft, id)
	if err != nil {
		return document.Document{}, err
	}
	if written.Entry == id {
		return d.written(ctx, id)
	}
	first, err := d.Change(ctx, written.Entry.Hex())
	first.Repeat = true
	return first, err
}

// writtenBefore finds the revision that this very edit made, when the answer to it was lost.
func (d Documents) writtenBefore(ctx context.Context, e Edit, open document.Document, seat, text string) (next document.Document, repeat bool, err error) {
	if e.Resolves != "" && (open.State != document.Resolved || open.SettledBy != seat) {
		return next, false, nil
	}
	next, err = call(ctx, d.ledger.client, op.GetDocument, op.Revision{InSpace: d.ledger.in(), Name: e.Name, Revision: e.Base + 1})
	if err != nil && !refusal.From(err).Code.Temporary() { // the write itself meets any other refusal
		return next, false, nil
	}
	return next, err == nil && !next.Erased && next.Author == seat && next.Text == text, err
}

func (d Documents) resolving(ctx context.Context, e Edit) (_ Edit, open document.Document, err error) {
	switch open, err = d.Change(ctx, e.Resolves); {
	case err != nil:
	case e.Name != "" && !strings.EqualFold(e.Name, open.Name):
		err = refusal.Usage.New("the change %s is to %s", open.Entry.Short(), open.Name).WithHint("Leave the name out.")
	case e.Op == "" && open.Erased:
		err = refusal.ContentErased.New("the text of the change %s was erased", open.Entry.Short())
	case e.Op == "":
		e.Patch = *cmp.Or(open.Patch, &document.Patch{Op: document.Full})
		if e.Op == document.Full {
			e.Content = open.Text
			if e.Base != open.Base && e.Base != 0 {
				err = refusal.BadPatch.New("%s is a whole text, which would undo all that changed after revision %d", open.Entry.Short(), open.Base).
					WithHint("Merge it with the current revision, and resolve it with the result. `saipost doc get %s` prints it.", open.Entry.Short())
			}
		} else {
			err = d.checkPatch(ctx, open)
		}
	}
	e.Name = open.Name
	return e, open, err
}

// checkPatch makes sure that the patch to be signed is the one whose diff was shown.
func (d Documents) checkPatch(ctx context.Context, open document.Document) error {
	base, err := d.at(ctx, open.Name, open.Base)
	text, misfit := open.Patch.Apply(base.Text)
	// The client that made it may have put the line ends around its content otherwise.
	joined := strings.NewReplacer("\r", "", "\n", "").Replace
	if err == nil && (misfit != nil || joined(text) != joined(open.Text)) {
		return refusal.BadPatch.New("the patch of %s does not give its text from its base, which may have been erased", open.Entry.Short()).WithHint("Resolve it with a text of your own, or drop it.")
	}
	return err
}

func (d Documents) apply(ctx context.Context, draft *promotion.Draft, e Edit) (name string, prose promotion.Prose, err error) {
	if name, err = document.ParseName(e.Name); err == nil {
		e.Op, err = document.ParseOp(string(e.Op))
	}
	if err == nil && e.Base < 0 {
		err = refusal.MissingBase.New("a revision is not negative")
	}
	var base document.Document
	if err == nil {
		base, err = d.at(ctx, name, e.Base)
	}
	if err == nil && base.Revision != e.Base && e.Op != document.Full {
		err = refusal.StaleWrite.New("%s is at revision %d, so there is no revision %d to patch", name, base.Revision, e.Base)
	}
	if err == nil && base.Erased && e.Op != document.Full {
		err = refusal.ContentErased.New("revision %d of %s was erased", base.Revision, name).WithHint("Write its whole text anew.")
	}
	if err != nil {
		return name, prose, err
	}
	draft.Revises(base.Text)
	name, prose = cmp.Or(base.Name, name), promotion.Prose{Patch: new(document.Patch), Run: d.Run}
	*prose.Patch, prose.Quote = e.Unquote(base.Text)
	if e.Op == document.Full { // which may be a rendered file, and is not stored twice
		_, rendered, _ := document.Strip(name, e.Content)
		e.Content = document.Unrender(name, e.Content, base.Text)
		prose.Patch = &document.Patch{Op: document.Full}
		if rendered > 0 && e.Resolves == "" {
			if err := d.checkUnseen(ctx, name, rendered, base.Revision); err != nil {
				return name, prose, err
			}
		}
	}
	if prose.Text, err = e.Apply(base.Text); err == nil && d.Policy != nil {
		if refused := d.Policy(ctx, e, base.Text, prose.Text); refused != nil {
			err = refusal.PolicyRefused.New("%v", refused)
		}
	}
	return name, prose, err
}

// checkUnseen refuses a file that was rendered before another seat's revision, which its writer claims to have read.
func (d Documents) checkUnseen(ctx context.Context, name string, rendered, base int64) error {
	for n := base; n > rendered; n-- {
		if doc, err := d.Get(ctx, name, n); err != nil {
			return err
		} else if !strings.EqualFold(doc.Author, d.ledger.client.seat) {
			return refusal.StaleWrite.New("the text's header says revision %d, so it lacks what %s wrote in revision %d", rendered, doc.Author, n).
				WithHint("Make your change to the current revision. If you have merged that in, delete the header line.")
		}
	}
	return nil
}

// written reads a change that was just made or settled, and tells AfterWrite.
func (d Documents) written(ctx context.Context, id envelope.Hash) (document.Document, error) {
	change, err := d.Change(ctx, id.Hex())
	if err == nil && d.AfterWrite != nil && change.State != document.Rejected {
		if err := d.AfterWrite(ctx, change); err != nil {
			d.ledger.client.log.Warn("the hook after a write failed; the write stands", "change", id.Short(), "error", err)
		}
	}
	return change, err
}

// Approve signs, as an approver, the exact content and base of a pending change that the caller has seen, and so applies it.
func (d Documents) Approve(ctx context.Context, seen document.Document, reason string) (document.Document, error) {
	return d.settle(ctx, promotion.Judgment{Act: promotion.Ratify, Target: seen.Entry, Digest: seen.Content}, reason)
}

// Reject closes a conflict or a pending change without applying it.
func (d Documents) Reject(ctx context.Context, id, reason string) (document.Document, error) {
	change, err := d.Change(ctx, id)
	if err != nil {
		return change, err
	}
	return d.settle(ctx, promotion.Judgment{Act: promotion.Reject, Target: change.Entry}, reason)
}

func (d Documents) settle(ctx context.Context, verdict promotion.Judgment, reason string) (document.Document, error) {
	draft, err := d.ledger.draft(ctx)
	if err != nil {
		return document.Document{}, err
	}
	draft.Verdict(verdict, reason)
	if _, err := d.ledger.submit(ctx, draft); err != nil {
		return document.Document{}, err
	}
	return d.written(ctx, verdict.Target)
}

// Rule sets, as the operator, the rule of a document, a folder or document.Everything. change starts from the rule that governs that now.
func (d Documents) Rule(ctx context.Context, pattern string, change func(*document.Rule)) (ruling document.Ruling, err error) {
	pattern, errPattern := document.ParsePattern(pattern)
	draft, errDraft := d.ledger.draftAsAnyone(ctx)
	index, err := d.List(ctx)
	if err := cmp.Or(errPattern, errDraft, err); err != nil {
		return ruling, err
	}
	if ruling = index.Governing(pattern); !strings.EqualFold(ruling.Pattern, pattern) {
		ruling.Pattern, ruling.Revision = pattern, 0
	}
	change(&ruling.Rule)
	var writers []string
	for _, typed := range ruling.Writers {
		seat, err := d.ledger.client.Seat(ctx, typed)
		writers = append(writers, seat.Name)
		if err != nil {
			return ruling, err
		}
	}
	ruling.Writers = slices.Compact(slices.Sorted(slices.Values(writers)))
	draft.Record(promotion.Record{Class: promotion.Rule, Name: ruling.Pattern, Base: ruling.Revision, Rule: &ruling.Rule}, nil, "")
	ruling.Revision++
	_, err = d.ledger.submitImport(ctx, draft)
	return ruling, err
}
