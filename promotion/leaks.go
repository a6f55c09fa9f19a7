package promotion

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// revises reports whether e's text may carry over lines of an earlier one, which are not held against it.
func revises(e Entry) bool {
	return e.Is(Document) || e.Is(Memory) && e.Record.Base > 0
}

// CheckRevision refuses the entry at an index if it is a revision that adds something like a credential.
// earlier returns the texts that it was made from, and is called only if the revision has such a thing.
func (s Screened) CheckRevision(at int, earlier func() []string) error {
	e := s.entries[at].Entry()
	if !revises(e) || e.Override {
		return nil
	}
	if found := addedSecrets(e, s.contents, earlier); found != "" {
		return refusal.SecretFound.New("%s", found)
	}
	return nil
}

// addedSecrets says where a revision has something like a credential that no earlier text has.
func addedSecrets(e Entry, contents Contents, earlier func() []string) string {
	if !revises(e) {
		return ""
	}
	data, _ := contents.Get(e.Record.Content)
	text := joined(stringsIn(data))
	findings := secrets.Scan(text)
	if len(findings) == 0 {
		return ""
	}
	known := map[string]bool{}
	for _, before := range earlier() {
		data := []byte(before)
		for _, f := range secrets.Scan(data) {
			known[valueOf(data, f)] = true
		}
	}
	findings = slices.DeleteFunc(findings, func(f secrets.Finding) bool {
		value := valueOf(text, f)
		had := known[value]
		known[value] = true // the patch follows the text and has it again, on a line that the document lacks
		return had
	})
	if len(findings) == 0 {
		return ""
	}
	what := e.Type()
	if e.Is(Document) && describeSecrets(e.Record.Name) == "" {
		what += " " + e.Record.Name
	}
	return fmt.Sprintf("the %s has %s", what, secrets.Describe(findings))
}

// valueOf leaves out white space, so that a key with other line ends or another indent is the same key.
func valueOf(data []byte, f secrets.Finding) string {
	return string(bytes.Join(bytes.Fields(data[f.Start:f.End]), nil))
}

// secretsIn says where e would make something like a credential permanent, and never what.
// The text of a revision is for addedSecrets.
func secretsIn(e Entry, reason string, contents Contents) string {
	var found []string
	report := func(what, findings string) {
		if findings != "" {
			found = append(found, fmt.Sprintf("the %s has %s", what, findings))
		}
	}
	report("reason", describeSecrets(reason))
	switch {
	case e.From(FromMagpie):
		line, _ := contents.Get(e.Import.Line)
		p, _ := magpie.Read(line) // escapes in the line could hide what these spell
		spelled := describeSecrets(p.Statement, p.Summary, p.Reason, p.Text, p.Rationale, p.Metadata)
		report("event", cmp.Or(spelled, contents.describeSecrets(e.Import.Line)))
	case e.From(FromStratum):
		line, _ := contents.Get(e.Import.Line)
		report("event", cmp.Or(contents.describeSecrets(e.Import.Line), describeSecrets(stringsIn(line)...)))
	case revises(e), e.Is(Embedding):
	case OfAView(e):
		data, _ := contents.Get(e.Record.Content)
		report(e.Type(), describeSecrets(stringsIn(data)...))
	case e.Record != nil:
		report(string(e.Record.Class), contents.describeSecrets(e.Record.Content))
	}
	if findings := secrets.Scan(joined(namesIn(e))); len(findings) > 0 {
		report("id, scope or anchor", findings[0].Category)
	}
	return strings.Join(found, "; ")
}

// namesIn lists the free text of the entry itself, which no erasure removes.
func namesIn(e Entry) []string {
	names := []string{e.Nonce}
	var anchor *standing.Anchor
	switch r := e.Record; {
	case e.Is(Document) && r.Base > 0, e.Is(Rule): // the name is there already
	case e.Is(Embedding):
		names = append(names, cmp.Or(r.Embeds, &Embeds{}).Model.Name)
	case OfAView(e):
		members, _ := json.Marshal(r)
		names = append(names, stringsIn(members)...)
	case r != nil:
		names, anchor = append(names, r.Name, r.Scope), r.Anchor
		for _, secret := range r.Withheld {
			names = append(names, secret.Category)
		}
	case e.Link != nil:
		names = append(names, e.Link.Name, e.Link.Source, e.Link.Target, e.Link.Scope)
	case e.Note != nil:
		names, anchor = append(names, e.Note.Claim), e.Note.Anchor
	}
	if anchor != nil {
		names = append(names, anchor.BundleKind, anchor.Root, anchor.Algorithm, anchor.Profile, anchor.Run)
	}
	return names
}

func joined(texts []string) []byte {
	return []byte(strings.Join(slices.DeleteFunc(texts, blank), "\n"))
}

func describeSecrets(texts ...string) string { return secrets.Describe(secrets.Scan(joined(texts))) }

func (c Contents) describeSecrets(digest envelope.Hash) string {
	data, present := c.Get(digest)
	if _, done := c.scanned[digest]; present && !done {
		c.scanned[digest] = secrets.Describe(secrets.Scan(data))
	}
	return c.scanned[digest]
}
