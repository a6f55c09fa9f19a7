package promotion

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion/internal/shape"
	"github.com/saipost/saipost/promotion/standing"
)

// maxWithheld is the most findings that an entry lists. The redacted copy marks them all.
const maxWithheld = 32

// Draft gathers the entries of one submission. The first fault is kept for Submission to return.
type Draft struct {
	Office envelope.Hash
	Space  string
	Seat   string
	Key    envelope.SigningKey
	// AllowSecret, if set, is why what looks like a credential is none. It is recorded where it is used.
	AllowSecret string

	submission Submission
	contents   Contents
	withheld   []envelope.Hash
	earlier    []string // the texts that its revisions were made from
	passed     int      // how many entries it had when it last passed the gate
	err        error
}

// Submission returns the signed entries, once they have passed Screen and CheckRevision.
func (d *Draft) Submission() (Submission, error) {
	var screened Screened
	if d.err == nil && (d.passed == 0 || d.passed < len(d.submission.Entries)) {
		screened, d.err = Screen(d.submission)
		d.passed = len(d.submission.Entries)
	}
	for i := range screened.entries {
		d.err = cmp.Or(d.err, screened.CheckRevision(i, d.earlierTexts))
	}
	return d.submission, d.err
}

// Revises gives the texts that the next revision was made from. What was let into those is not held against it.
func (d *Draft) Revises(texts ...string) { d.earlier = append(d.earlier, texts...) }

func (d *Draft) earlierTexts() []string { return d.earlier }

func (d *Draft) attach(data []byte) envelope.Hash {
	before := len(d.contents.bytes)
	digest := d.contents.Add(data)
	if len(d.contents.bytes) > before {
		d.submission.Contents = append(d.submission.Contents, append([]byte{}, data...))
	}
	return digest
}

// randomHex is hex because random capitals now and then spell the start of a credential.
func randomHex() string {
	random := envelope.NewSecret()
	return hex.EncodeToString(random[:16])
}

func (d *Draft) add(e Entry, reason string) (id envelope.Hash) {
	e.Office, e.Space, e.Seat, e.Nonce = d.Office, d.Space, d.Seat, randomHex()
	words := Words{Salt: randomHex(), Reason: strings.ToValidUTF8(reason, "\ufffd")}
	e.Override = !blank(d.AllowSecret) && secretsIn(e, reason, d.contents)+addedSecrets(e, d.contents, d.earlierTexts) != ""
	if e.Override {
		words.Override = strings.ToValidUTF8(d.AllowSecret, "\ufffd")
	}
	if reason != "" || e.Override {
		data, _ := exactjson.Encode(words) // strings cannot fail
		e.Words = d.attach(data)
	}
	signed, err := Sign(e, d.Key)
	d.submission.Entries, d.err = append(d.submission.Entries, signed), cmp.Or(d.err, err)
	return signed.ID()
}

// Filed is what a draft would make permanent about a claim.
type Filed struct {
	Space string `json:"space"`
	Filing
	Exhibits []Record `json:"exhibits"` // one for each digest cited: without content if only cited, or withheld
}

// Promote adds an opened envelope's record with its evidence and links, and the proof that it was sealed.
// The claim is the last entry.
func (d *Draft) Promote(opened envelope.Opened, reason string, filing Filing, evidence []Exhibit) Filed {
	_, record, err := Propose(opened, reason)
	d.err = cmp.Or(d.err, err)
	if err != nil {
		return Filed{}
	}
	key := opened.Disclose()
	proof := d.attach(append(key[:], opened.Bytes()...))
	return d.claim(record, reason, filing, evidence, &Promotion{Envelope: opened.ID(), Sender: opened.Header().From, Proof: proof})
}

// Claim adds a record of the seat's own, with its evidence and links. The claim is the last entry.
func (d *Draft) Claim(record sailang.Record, reason string, filing Filing, evidence []Exhibit) {
	if d.err = cmp.Or(d.err, Judge(record)); d.err == nil {
		d.claim(record, reason, filing, evidence, nil)
	}
}

// checkCited refuses evidence that the record does not cite.
func checkCited(record sailang.Record, evidence []Exhibit) error {
	cited := record.Fields().Evidence
	for _, x := range evidence {
		if !slices.Contains(cited, x.digest) {
			return refusal.EvidenceMismatch.New("the record does not cite the evidence with digest %s", x.digest.Short()).
				WithHint("Give the very files that the record was made with.")
		}
	}
	return nil
}

func (d *Draft) claim(record sailang.Record, reason string, filing Filing, evidence []Exhibit, promotion *Promotion) Filed {
	f := record.Fields()
	filing, err := filing.settled(defaultDomain(f))
	d.err = cmp.Or(d.err, err, checkCited(record, evidence))
	filed := Filed{d.Space, filing, []Record{}}
	for _, digest := range f.Evidence {
		x := Cite(digest)
		if i := slices.IndexFunc(evidence, func(x Exhibit) bool { return x.digest == digest && x.here }); i >= 0 {
			x = evidence[i]
		}
		// An override is for the record, and must not let a real secret in beside it.
		filed.Exhibits = append(filed.Exhibits, d.evidence(x, filing, "", true))
	}
	claim := claimRecord(record, filing, promotion)
	for _, link := range impliedLinks(claim, f) {
		d.Link(link, "")
	}
	d.attach(record.Bytes())
	d.add(Entry{Record: &claim}, reason)
	return filed
}

// Evidence adds a piece of evidence, and returns its record. Bytes that hold
// something like a credential stay out of the submission, and a redacted copy goes instead.
func (d *Draft) Evidence(x Exhibit, filing Filing, reason string) Record {
	filing, err := filing.settled(standing.OperationalObservation)
	d.err = cmp.Or(d.err, err)
	return d.evidence(x, filing, reason, blank(d.AllowSecret))
}

func (d *Draft) evidence(x Exhibit, filing Filing, reason string, redact bool) Record {
	r := Record{Class: Evidence, Name: evidenceName(x.digest, filing.EvidenceKind, filing.Scope), Scope: filing.Scope, Digest: x.digest, EvidenceKind: filing.EvidenceKind}
	if x.here {
		data := x.bytes
		if redact {
			data, r.Withheld = redacted(data)
		}
		if r.Withheld != nil {
			d.withheld = append(d.withheld, x.digest)
		}
		r.Content, r.Size = d.attach(data), len(data)
	}
	d.add(Entry{Record: &r}, reason)
	return r
}

// Withheld lists the evidence of which the draft has only a redacted copy.
func (d *Draft) Withheld() []envelope.Hash { return d.withheld }

// redacted returns the copy of data that the ledger would keep, and what it withholds.
func redacted(data []byte) (kept []byte, withheld []Secret) {
	findings := secrets.Scan(data)
	if len(findings) == 0 {
		return data, nil
	}
	for _, finding := range findings[:min(len(findings), maxWithheld)] {
		withheld = append(withheld, Secret{Category: finding.Category, Line: finding.Line})
	}
	return secrets.Redact(data, findings), withheld
}

// Link adds a link, and returns the id of its entry.
func (d *Draft) Link(link Link, reason string) envelope.Hash {
	return d.add(Entry{Link: &link}, reason)
}

// Note adds a note, and returns the id of its entry.
func (d *Draft) Note(note Note, reason string) envelope.Hash {
	return d.add(Entry{Note: &note}, reason)
}

// Record adds a record of one of the views, with its prose if it has any, and returns the id of its entry.
func (d *Draft) Record(r Record, prose *Prose, reason string) envelope.Hash {
	if prose != nil {
		r = d.with(r, *prose)
	}
	return d.add(Entry{Record: &r}, reason)
}

func (d *Draft) with(r Record, prose Prose) Record {
	prose.Salt = randomHex()
	data, err := exactjson.Encode(prose)
	if err != nil {
		err = refusal.BadEntry.New("a number is not finite")
	}
	if r.Class == Document {
		r.Length = utf8.RuneCountInString(prose.Text)
	}
	r.Content, r.Size, d.err = d.attach(data), len(data), cmp.Or(d.err, shape.Text(prose.Text), err)
	return r
}

// Verdict adds a verdict.
func (d *Draft) Verdict(verdict Judgment, reason string) {
	d.add(Entry{Verdict: &verdict}, reason)
}

// Anchor adds an anchor, after its bundle's bytes if those are not nil.
func (d *Draft) Anchor(anchor standing.Anchor, bundle []byte, reason string) {
	if bundle != nil {
		d.bundle(anchor, bundle)
	}
	d.add(Entry{Note: &Note{Anchor: &anchor}}, reason)
}

func (d *Draft) bundle(anchor standing.Anchor, data []byte) {
	d.add(Entry{Record: &Record{Class: Bundle, Anchor: &anchor, Content: d.attach(data), Size: len(data)}}, "")
}

// Erasing says how far the erasures of a submission reach. It is for the office alone, and is not stored.
// With the zero value, the office refuses to erase a text that other entries of the space would still hold.
type Erasing struct {
	// Only, if set, is the words that must go, in place of all the text of the entries.
	Only string `json:"only,omitempty"`
	// Copies are those of the targets that are erased just because they hold the text of the others.
	Copies []envelope.Hash `json:"copies,omitempty"`
	// KeepCopies erases the entries alone. Their text may then stand elsewhere, and be entered again.
	KeepCopies bool `json:"keep_copies,omitempty"`
}

// Erasing returns what the submission said.
func (s Screened) Erasing() Erasing { return s.erasing }

// Erase adds an erasure of each target, and of each copy of their text.
func (d *Draft) Erase(targets []envelope.Hash, how Erasing, reason string) {
	d.submission.Erasing = how
	for _, target := range slices.Concat(how.Copies, targets) {
		d.Verdict(Judgment{Act: Erase, Target: target}, reason)
	}
}
