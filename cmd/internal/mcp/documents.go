package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/sainote"
)

type docArgs struct {
	Name     string `json:"name,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	Change   string `json:"change,omitempty"`
	Offset   int    `json:"offset,omitempty"`
	Space    string `json:"space,omitempty"`
}

func describeChange(c document.Change) string {
	text := fmt.Sprintf("%s: the change %s by %s, on revision %d, is %s; ", c.Name, c.Entry.Short(), c.Signer(), c.Base, c.State)
	if c.CollidedWith > 0 {
		text += fmt.Sprintf("it collided with revision %d, and the document is at ", c.CollidedWith)
	}
	return inert.Line(fmt.Sprintf("%srevision %d.", text, c.Revision)) + "\n" + only(c.Repeat, sainote.Repeated+"\n")
}

func (s *server) doc(ctx context.Context, in docArgs) (string, error) {
	d := s.client.Ledger(in.Space).Documents()
	switch {
	case in.Revision != 0 && (in.Name == "" || in.Change != ""):
		return "", refusal.Usage.New("a revision is of one document").WithHint("Give name with it, and no change.")
	case in.Change != "":
		change, err := d.Change(ctx, in.Change)
		if err != nil {
			return "", err
		}
		text, err := d.Diff(ctx, change)
		if err != nil {
			return "", err
		}
		text, err = s.newFrame().page("a diff by "+change.Signer(), []byte(text), in.Offset)
		return describeChange(change.Change) + text, err
	case in.Name == "":
		return s.listDocuments(ctx, d, in.Offset)
	}
	doc, err := d.Get(ctx, in.Name, in.Revision)
	if err != nil {
		return "", err
	}
	if doc.Erased {
		return fmt.Sprintf("Revision %d was erased.", doc.Revision), nil
	}
	source := "written by " + doc.Signer() + only(doc.SettledBy != "", ", approved by "+doc.SettledBy)
	shown := []byte(strings.ReplaceAll(strings.TrimPrefix(doc.Text, "\ufeff"), "\r\n", "\n"))
	revision := fmt.Sprint("revision ", doc.Revision)
	text, err := s.newFrame().pageOfVersion(revision, source, shown, in.Offset)
	return revision + "\n" + text, err
}

func (s *server) listDocuments(ctx context.Context, d client.Documents, offset int) (string, error) {
	index, err := d.List(ctx)
	if err != nil {
		return "", err
	}
	var rows strings.Builder
	for _, c := range index.Documents {
		rule := index.Governing(c.Name)
		fmt.Fprintf(&rows, "%s: revision %d%s%s\n", c.Name, c.Revision, only(rule.Protected, ", protected"),
			only(len(rule.Writers) > 0, ", writers "+strings.Join(rule.Writers, " ")))
	}
	for from, more := int64(0), true; more; {
		open, err := d.Open(ctx, from, maxRows)
		if err != nil {
			return "", err
		}
		for _, c := range open.Items {
			rows.WriteString(describeChange(c))
		}
		from, more = open.Next, open.More
	}
	return s.newFrame().page("names that seats chose", []byte(cmp.Or(rows.String(), "There are none.")), offset)
}

type docWriteArgs struct {
	Name     string  `json:"name"`
	Base     int64   `json:"base" jsonschema:"the revision you read; 0 if new"`
	Op       string  `json:"op" jsonschema:"full, append, insert_after, replace_section, delete_section, replace_text or drop (a conflict)"`
	Content  *string `json:"content,omitempty"`
	Marker   string  `json:"marker,omitempty" jsonschema:"a heading, or the text to replace"`
	Resolves string  `json:"resolves,omitempty" jsonschema:"a conflict's id"`
	Space    string  `json:"space,omitempty"`
}

func (in docWriteArgs) check() error {
	content := *cmp.Or(in.Content, new(""))
	op, _ := document.ParseOp(in.Op)
	switch {
	case strings.EqualFold(in.Op, "drop") && (in.Resolves == "" || content+in.Marker != ""):
		return refusal.Usage.New("drop closes the conflict in resolves, and changes no text").
			WithHint("Give only resolves. To remove text, use delete_section or replace_text.")
	case op == document.ReplaceText: // where one file's name may well replace another's
		return nil
	}
	return checkNotPath("content", content)
}

func (s *server) docWrite(ctx context.Context, in docWriteArgs) (string, error) {
	d, patch := s.client.Ledger(in.Space).Documents(), document.Patch{Marker: in.Marker, Content: *cmp.Or(in.Content, new(""))}
	var written document.Document
	err := in.check()
	if err != nil {
		return "", err
	}
	if strings.EqualFold(in.Op, "drop") {
		written, err = d.Reject(ctx, in.Resolves, "")
	} else if patch.Op, err = document.ParseOp(in.Op); err == nil {
		if in.Content == nil && patch.Op != document.DeleteSection {
			return "", refusal.BadPatch.New("%s has no content", patch.Op).WithHint(`Give content. To mean nothing, give "".`)
		}
		if patch.Op == document.ReplaceText {
			patch = document.Patch{Op: patch.Op, Find: in.Marker, Replace: patch.Content}
		}
		if patch.Op == document.Full && in.Base > 0 {
			base, _ := d.Get(ctx, in.Name, in.Base)                      // if that fails, so does the write
			patch.Content = document.SavedLike(base.Text, patch.Content) // a model is not shown a BOM or line ends
		}
		written, err = d.Write(ctx, client.Edit{Name: in.Name, Base: in.Base, Patch: patch, Resolves: in.Resolves})
	}
	if err != nil {
		return "", err
	}
	if written.State == document.Pending {
		space, err := s.client.Ledger(in.Space).Space(ctx)
		approve := "saipost doc approve " + written.Entry.Short() + " --space " + space
		return describeChange(written.Change) + "It is protected: ask an approver to run `" + approve + "`.", err
	}
	return describeChange(written.Change), nil
}
