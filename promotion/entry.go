package promotion

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Entry is one act of one seat. Exactly one of Record, Link, Verdict and Note is set.
//
// An entry holds what a fold needs and no prose. Anything that people wrote is
// content: named by its digest, kept outside the log, and erasable.
type Entry struct {
	Office envelope.Hash         `json:"office"`
	Space  string                `json:"space"`
	Seat   string                `json:"seat,omitempty"` // empty for the operator, who only imports, embeds and sets rules
	Key    envelope.VerifyingKey `json:"key"`
	Nonce  string                `json:"nonce"`

	Record  *Record   `json:"record,omitempty"`
	Link    *Link     `json:"link,omitempty"`
	Verdict *Judgment `json:"verdict,omitempty"`
	Note    *Note     `json:"note,omitempty"`

	Words    envelope.Hash `json:"words,omitzero"`     // content: a Words
	Override bool          `json:"override,omitempty"` // its content looks like a credential, and Words says why it is not
	Import   *Import       `json:"import,omitempty"`
}

// Class is the sort of a record. Each has ids of its own.
type Class string

// The classes. Artifacts and bundles are the content closure of policy v3.
const (
	Claim    Class = "claim"
	Evidence Class = "evidence"
	Artifact Class = "artifact"
	Bundle   Class = "bundle"

	Decision   Class = "decision"   // or a foreclosure; if it is imported, any decision event
	Authorship Class = "authorship" // the map of a captured source
	Document   Class = "document"   // one write of one
	Rule       Class = "rule"       // the operator's, for some documents
	Memory     Class = "memory"     // one version of one
	Embedding  Class = "embedding"  // the vector of a claim, a decision or a memory
)

// Record brings something into a space.
type Record struct {
	Class   Class         `json:"class"`
	Name    string        `json:"name,omitempty"` // its id, which links use
	Scope   string        `json:"scope,omitempty"`
	Digest  envelope.Hash `json:"digest,omitzero"`  // the bytes that evidence or an artifact stands for
	Content envelope.Hash `json:"content,omitzero"` // the bytes that come with it, if any
	Size    int           `json:"size,omitempty"`   // of Content

	Kind         sailang.Kind          `json:"kind,omitempty"`
	Domain       standing.Domain       `json:"domain,omitempty"`
	EvidenceKind standing.EvidenceKind `json:"evidence_kind,omitempty"` // of evidence, or of what a claim cites
	Cites        []envelope.Hash       `json:"cites,omitempty"`
	Promotion    *Promotion            `json:"promotion,omitempty"`

	Withheld []Secret         `json:"withheld,omitempty"` // why Content is a redacted copy of Digest
	Anchor   *standing.Anchor `json:"anchor,omitempty"`   // the key of a bundle
	Untyped  standing.Status  `json:"untyped,omitempty"`  // the status that an imported claim without a scope states

	Base    int64             `json:"base,omitempty"`   // the revision of Name that it follows
	Length  int               `json:"length,omitempty"` // of a document, in characters
	Event   *decision.Event   `json:"event,omitempty"`
	Grounds *decision.Grounds `json:"grounds,omitempty"`
	Map     *decision.Map     `json:"map,omitempty"` // of the bytes with Digest
	Rule    *document.Rule    `json:"rule,omitempty"`
	Memory  *Remembered       `json:"memory,omitempty"`
	Embeds  *Embeds           `json:"embeds,omitempty"`
}

// Remembered is what a fold needs of a memory.
type Remembered struct {
	Class   string          `json:"class"`
	Expires time.Time       `json:"expires,omitzero"`
	Sources []envelope.Hash `json:"sources,omitempty"` // the versions that it was made from
	Merge   bool            `json:"merge,omitempty"`   // it takes their place, once another seat ratifies it
	IDs     []envelope.Hash `json:"ids,omitempty"`     // of an imported one: the ImportedID of each id of its origin
}

// Prose is the content of a decision, a document or a memory.
type Prose struct {
	Salt   string           `json:"salt"`
	Text   string           `json:"text"`
	Shadow *decision.Shadow `json:"shadow,omitempty"`
	Patch  *document.Patch  `json:"patch,omitempty"` // how its author made Text from the base
	// Quote stands for the patch's marker or find, as a range of the base with LF line ends, so that erasing the base leaves no copy.
	Quote  *[2]int   `json:"quote,omitempty"`
	Run    string    `json:"run,omitempty"`
	Vector []float32 `json:"vector,omitempty"`

	Origin *recall.Origin `json:"origin,omitempty"` // of an imported memory
}

// Promotion says that a claim came by mail.
type Promotion struct {
	Envelope envelope.Hash `json:"envelope"`
	Sender   string        `json:"sender"`
	Proof    envelope.Hash `json:"proof"` // content: the message's key, then its container
}

// Secret says where something like a credential was found, and never what.
type Secret struct {
	Category string `json:"category"`
	Line     int    `json:"line"`
}

// Link relates two records by name. Its ends need not exist.
type Link struct {
	Name     string            `json:"name,omitempty"` // only if imported; otherwise its id is its entry's
	Relation standing.Relation `json:"relation"`
	Source   string            `json:"source,omitempty"`
	Target   string            `json:"target"`
	Scope    string            `json:"scope"`
	Weight   float64           `json:"weight,omitempty"` // in recall's ranking; zero means 1
}

// Act is what a verdict does.
type Act string

// The acts.
const (
	Check    Act = "check"    // on a link: I examined exactly these bytes, and they bear on its target as it says
	Ratify   Act = "ratify"   // by an approver, on a claim, a link, a decision or a pending change; by any other seat, on a merge
	Withdraw Act = "withdraw" // on an entry of one's own: I no longer stand behind it
	Erase    Act = "erase"    // removes an entry's content

	Reject  Act = "reject" // on a decision, an invalidation, an open change or a memory
	Dispute Act = "dispute"
	Revoke  Act = "revoke"  // by an approver, toward the quorum that ends a ratification
	Resolve Act = "resolve" // on a conflict: another change takes its place
	Attest  Act = "attest"  // on what can be recalled, as are the rest
	Hold    Act = "hold"
	Expire  Act = "expire"
	Release Act = "release"
)

// Acts lists every act.
func Acts() []Act {
	return []Act{Check, Ratify, Withdraw, Erase, Reject, Dispute, Revoke, Resolve, Attest, Hold, Expire, Release}
}

// Judgment is the body of a verdict. It acts on one exact entry of the same space.
type Judgment struct {
	Act    Act           `json:"act"`
	Target envelope.Hash `json:"target"`
	Digest envelope.Hash `json:"digest,omitzero"` // the bytes that a check examined, or the content of a change that is approved
	Level  recall.Level  `json:"level,omitempty"` // of an attestation
}

// Note says that something happened, and never changes trust by itself. An imported one may be empty.
type Note struct {
	Anchor *standing.Anchor `json:"anchor,omitempty"`
	Claim  string           `json:"claim,omitempty"`  // an imported change of raw status: whose,
	Status standing.Status  `json:"status,omitempty"` // and to what

	Recalled []envelope.Hash `json:"recalled,omitempty"` // the first entries of what a recall served
	Override bool            `json:"override,omitempty"` // its seat is about to read what recall denies
}

// The formats of an Import.
const (
	FromMagpie   = "magpie"
	FromStratum  = "stratum"
	FromFork     = "fork"
	FromMemories = "memories"
)

// Import marks an entry as a copy of another system's event. Its seat vouches only for the copying.
type Import struct {
	Format string                `json:"format"`
	Key    envelope.VerifyingKey `json:"key,omitzero"`
	Seq    uint64                `json:"seq"`
	Hash   envelope.Hash         `json:"hash"`          // the event's, in its own chain
	Line   envelope.Hash         `json:"line,omitzero"` // content: the event as it was written
}

// Words is the content that holds an entry's prose.
type Words struct {
	Salt     string `json:"salt"` // so that the digest does not let erased words be guessed
	Reason   string `json:"reason,omitempty"`
	Override string `json:"override,omitempty"`
}

// Contents lists the digests of the content that e names, each once.
func (e Entry) Contents() (digests []envelope.Hash) {
	add := func(digest envelope.Hash) {
		if digest != (envelope.Hash{}) && !slices.Contains(digests, digest) {
			digests = append(digests, digest)
		}
	}
	if e.Record != nil {
		add(e.Record.Content)
		if e.Record.Promotion != nil {
			add(e.Record.Promotion.Proof)
		}
	}
	add(e.Words)
	if e.Import != nil {
		add(e.Import.Line)
	}
	return digests
}

// Fits reports whether an item of a closure has the bytes that its key names.
func (r Record) Fits() bool {
	return r.Class == Artifact && r.Content == r.Digest || r.Class == Bundle && r.Content.Hex() == r.Anchor.Root
}

// Is reports whether e is a record of the class.
func (e Entry) Is(class Class) bool { return e.Record != nil && e.Record.Class == class }

// From reports whether e was imported from a format.
func (e Entry) From(format string) bool { return e.Import != nil && e.Import.Format == format }

// Does reports whether e is a verdict with the act.
func (e Entry) Does(act Act) bool { return e.Verdict != nil && e.Verdict.Act == act }

// Type names what e is in one word: its class or act, or "link", "anchor" or "note".
func (e Entry) Type() string {
	switch {
	case e.Is(Decision) && e.Record.Event != nil && e.Record.Event.Type == decision.Foreclosure:
		return string(decision.Foreclosure)
	case e.Record != nil:
		return string(e.Record.Class)
	case e.Verdict != nil:
		return string(e.Verdict.Act)
	case e.Link != nil:
		return "link"
	case e.Note != nil && e.Note.Anchor != nil:
		return "anchor"
	}
	return "note"
}

const (
	entryDomain = "SAIPOST-LEDGER-ENTRY-1"
	// maxEntry is the size of the largest entry, in bytes.
	maxEntry = 64 << 10
)

// Signed is an entry's exact bytes and a signature. Nothing in it is proven yet.
type Signed struct {
	Text      json.RawMessage `json:"text"`
	Signature []byte          `json:"signature"`
}

// Sign fills in e.Key and signs.
func Sign(e Entry, key envelope.SigningKey) (Signed, error) {
	e.Key = key.Public()
	text, err := exactjson.Encode(e)
	return Signed{Text: text, Signature: key.Sign(entryDomain, text)}, err
}

// ID is the hash of the signed text.
func (s Signed) ID() envelope.Hash { return envelope.HashOf(s.Text) }

// Verified is an entry in its one spelling, signed by the key that it names.
// Whether that key may sign it is for the ledger to say. Only Verify makes one.
type Verified struct {
	signed Signed
	entry  Entry
	id     envelope.Hash
}

// Verify parses and checks the signature in one step.
func (s Signed) Verify() (Verified, error) {
	if len(s.Text) > maxEntry {
		return Verified{}, refusal.BadEntry.New("an entry is over %d bytes", maxEntry)
	}
	e, canonical := exactjson.Decode[Entry](s.Text)
	if !canonical {
		return Verified{}, refusal.BadEntry.New("an entry is not canonical, or has a member that this version does not know")
	}
	if !e.Key.Verifies(entryDomain, s.Text, s.Signature) {
		return Verified{}, refusal.BadEntry.New("entry %s is not signed by the key that it names", s.ID().Short())
	}
	return Verified{s, e, s.ID()}, nil
}

// Entry returns what was signed.
func (v Verified) Entry() Entry { return v.entry }

// ID is that of Signed.
func (v Verified) ID() envelope.Hash { return v.id }

// Signed returns the bytes.
func (v Verified) Signed() Signed { return v.signed }
