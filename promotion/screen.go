package promotion

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/internal/text/secrets"
)

// The limits of one submission.
const (
	MaxContent    = 64 << 20
	MaxSubmission = 128 << 20 // all its content together
	maxEntries    = 100_000
	maxWords      = 64 << 10
)

// Submission is entries that commit together or not at all, with all the content that they name.
type Submission struct {
	Entries  []Signed `json:"entries"`
	Contents [][]byte `json:"contents,omitempty"`
	Erasing  Erasing  `json:"erasing,omitzero"`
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
// The text of a revision is yet to be judged, by CheckRevision, as that takes the text before it.
type Screened struct {
	entries  []Verified
	contents Contents
	erasing  Erasing
}

// Entries returns the entries, in order.
func (s Screened) Entries() []Verified { return s.entries }

// Contents returns their content.
func (s Screened) Contents() Contents { return s.contents }

// Screen makes every check that needs neither the ledger nor the list of seats.
func Screen(submission Submission) (s Screened, err error) {
	if count := len(submission.Entries); count == 0 || count > maxEntries {
		return s, refusal.BadEntry.New("a submission has 1 to %d entries, not %d", maxEntries, count)
	}
	s.erasing = submission.Erasing
	total := 0
	for _, data := range submission.Contents {
		total += len(data)
		if len(data) > MaxContent || total > MaxSubmission {
			return s, refusal.ContentOversize.New("content is at most %d MiB a piece, and %d MiB together", MaxContent>>20, MaxSubmission>>20)
		}
		s.contents.Add(data)
	}
	for i, signed := range submission.Entries {
		verified, err := signed.Verify()
		if err == nil {
			err = screenEntry(verified, s.contents)
		}
		if err != nil {
			e, _ := exactjson.Unmarshal[Entry](signed.Text) // only to name it
			return Screened{}, NameItem(err, i, e)
		}
		s.entries = append(s.entries, verified)
	}
	return s, nil
}

func screenEntry(verified Verified, contents Contents) error {
	e := verified.Entry()
	for _, digest := range e.Contents() {
		if _, present := contents.Get(digest); !present {
			return refusal.BadEntry.New("entry %s names content that does not come with it", verified.ID().Short())
		}
	}
	if _, err := Inspect(e, contents); err != nil {
		return err
	}
	words, _ := wordsOf(e, contents)
	if found := secretsIn(e, words.Reason, contents); found != "" && !e.Override {
		return refusal.SecretFound.New("%s", found)
	}
	if found := secrets.Scan([]byte(words.Override)); len(found) > 0 {
		return refusal.SecretFound.New("the reason for the override has %s", secrets.Describe(found))
	}
	return nil
}

// wordsOf returns e's words, which are empty if it has none or they were erased.
func wordsOf(e Entry, contents Contents) (words Words, err error) {
	data, ok := contents.Get(e.Words)
	if !ok {
		return words, nil
	}
	if len(data) > maxWords {
		return words, refusal.BadReason.New("a reason is at most %d bytes", maxWords).WithHint("Shorten it, and give the rest as evidence.")
	}
	words, canonical := exactjson.Decode[Words](data)
	if !canonical || e.Override == blank(words.Override) {
		return words, refusal.BadEntry.New("an entry's words are malformed, or do not agree with it about an override")
	}
	return words, nil
}
