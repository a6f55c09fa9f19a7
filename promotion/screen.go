package promotion

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/exactjson"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/secrets"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// The limits of one submission.
const (
	MaxContent    = 64 << 20
	MaxSubmission = 128 << 20 // all its content together
	MaxEntries    = 100_000
	maxWords      = 64 << 10
)

// Submission is entries that commit together or not at all, with all the content that they name.
type Submission struct {
	Entries  []entry.Signed `json:"entries"`
	Contents [][]byte       `json:"contents,omitempty"`
}

// Contents is content by its digest. Only Add fills it, so the digests are right.
type Contents struct {
	bytes   map[envelope.Hash][]byte
	scanned map[envelope.Hash]string // so that content is scanned once, however many entries name it
}

// Add keeps data, and returns its digest.
func (c *Contents) Add(data []byte) envelope.Hash {
	if c.bytes == nil {
		c.bytes, c.scanned = map[envelope.Hash][]byte{}, map[envelope.Hash]string{}
	}
	digest := envelope.HashOf(data)
	c.bytes[digest] = data
	return digest
}

// Get returns the content with a digest.
func (c Contents) Get(digest envelope.Hash) (data []byte, ok bool) {
	data, ok = c.bytes[digest]
	return data, ok
}

// Screened is a submission whose entries are well formed and signed, and whose
// content is all there and holds no credential. Only Screen makes one.
type Screened struct {
	entries  []entry.Verified
	contents Contents
}

// Entries returns the entries, in order.
func (s Screened) Entries() []entry.Verified { return s.entries }

// Contents returns their content.
func (s Screened) Contents() Contents { return s.contents }

// Screen makes every check that needs neither the ledger nor the list of seats.
func Screen(submission Submission) (s Screened, err error) {
	if count := len(submission.Entries); count == 0 || count > MaxEntries {
		return s, refusal.BadEntry.New("a submission has 1 to %d entries, not %d", MaxEntries, count)
	}
	total := 0
	for _, data := range submission.Contents {
		if total += len(data); len(data) > MaxContent || total > MaxSubmission {
			return s, refusal.ContentOversize.New("content is at most %d MiB a piece, and %d MiB together", MaxContent>>20, MaxSubmission>>20)
		}
		s.contents.Add(data)
	}
	for _, signed := range submission.Entries {
		verified, err := signed.Verify()
		if err != nil {
			return Screened{}, err
		}
		e := verified.Entry()
		if slices.ContainsFunc(e.Contents(), func(digest envelope.Hash) bool { _, ok := s.contents.Get(digest); return !ok }) {
			return Screened{}, refusal.BadEntry.New("entry %s names content that does not come with it", signed.ID().Short())
		}
		if _, err := Inspect(e, s.contents); err != nil {
			return Screened{}, err
		}
		words, _ := wordsOf(e, s.contents)
		if found := secretsIn(e, words.Reason, s.contents); found != "" && !e.Override {
			return Screened{}, refusal.SecretFound.New("%s", found)
		}
		if found := secrets.Scan([]byte(words.Override)); len(found) > 0 {
			return Screened{}, refusal.SecretFound.New("the reason for the override has %s", secrets.Describe(found))
		}
		s.entries = append(s.entries, verified)
	}
	return s, nil
}

// wordsOf returns e's words, which are empty if it has none or they were erased.
func wordsOf(e entry.Entry, contents Contents) (words entry.Words, err error) {
	data, ok := contents.Get(e.Words)
	if !ok {
		return words, nil
	}
	if len(data) > maxWords {
		return words, refusal.BadReason.New("a reason is at most %d bytes", maxWords).WithHint("Shorten it, and give the rest as evidence.")
	}
	words, canonical := exactjson.Decode[entry.Words](data)
	if !canonical || e.Override == blank(words.Override) {
		return words, refusal.BadEntry.New("an entry's words are malformed, or do not agree with it about an override")
	}
	return words, nil
}

// secretsIn says where e would make something like a credential permanent, and never what.
func secretsIn(e entry.Entry, reason string, contents Contents) string {
	var found []string
	report := func(what, findings string) {
		if findings != "" {
			found = append(found, fmt.Sprintf("the %s has %s", what, findings))
		}
	}
	report("reason", describeSecrets(reason))
	names, anchor := []string{e.Nonce}, (*standing.Anchor)(nil)
	switch r := e.Record; {
	case OfAView(e):
		data, _ := contents.Get(r.Content)
		if e.From(entry.FromStratum) {
			data, _ = contents.Get(e.Import.Line)
			report(fmt.Sprint("event ", e.Import.Seq), cmp.Or(contents.describeSecrets(e.Import.Line), describeSecrets(stringsIn(data)...)))
		} else {
			report(e.Type(), describeSecrets(stringsIn(data)...))
		}
		if !e.Is(entry.Document) && !e.Is(entry.Rule) { // a name such as api-key-rotation.md is no credential
			members, _ := json.Marshal(r)
			names = append(names, stringsIn(members)...)
		}
	case r != nil:
		report(string(r.Class), contents.describeSecrets(r.Content))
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
	if findings := secrets.Scan([]byte(strings.Join(names, "\n"))); len(findings) > 0 {
		report("id, scope or anchor", findings[0].Category)
	}
	if e.From(entry.FromMagpie) {
		line, _ := contents.Get(e.Import.Line)
		p, _ := magpie.Read(line) // escapes in the line could hide what these spell
		report(fmt.Sprintf("event on line %d of the history", e.Import.Seq+1),
			cmp.Or(contents.describeSecrets(e.Import.Line), describeSecrets(p.Statement, p.Summary, p.Reason, p.Text, p.Rationale, p.Metadata)))
	}
	return strings.Join(found, "; ")
}

func describeSecrets(texts ...string) string {
	return secrets.Describe(secrets.Scan([]byte(strings.Join(slices.DeleteFunc(texts, blank), "\n"))))
}

func (c Contents) describeSecrets(digest envelope.Hash) string {
	data, present := c.Get(digest)
	if _, done := c.scanned[digest]; present && !done {
		c.scanned[digest] = secrets.Describe(secrets.Scan(data))
	}
	return c.scanned[digest]
}
