package ledger

import (
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

// ErasedMail is the promoted mail that holds what was erased.
type ErasedMail struct {
	Claims   []envelope.Hash // the envelopes whose proof went with the content
	Evidence []envelope.Hash // those whose parts carried it
}

// ErasedMail returns the mail that must expire with the content of an entry. Only an approver's erasure reaches
// the mail of other seats.
func (l *Ledger) ErasedMail(space string, target envelope.Hash) (ErasedMail, error) {
	return read(l, space, func(r *reader) (mail ErasedMail, _ error) {
		erased, _ := r.ByID(target)
		for _, digest := range erased.Contents() {
			for e := range r.Entries(r.Naming(digest)) {
				if e.Record != nil && e.Record.Promotion != nil && r.Erased(e.Record.Promotion.Proof) {
					mail.Claims = appendNew(mail.Claims, e.Record.Promotion.Envelope)
				}
				if e.Is(promotion.Evidence) && e.Record.Content == digest {
					mail.Evidence = r.appendCarriers(mail.Evidence, *e.Record)
				}
			}
		}
		return mail, nil
	})
}

func appendNew(ids []envelope.Hash, id envelope.Hash) []envelope.Hash {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

func (r *reader) appendCarriers(ids []envelope.Hash, evidence promotion.Record) []envelope.Hash {
	position, erased := r.ErasedAt(evidence.Content)
	if !erased {
		return ids
	}
	for _, claim := range r.Citing(evidence.Digest) {
		if claim.Record.Promotion != nil && claim.Position < position && r.Binds(r.At(position).Seat, claim.Seat) {
			ids = appendNew(ids, claim.Record.Promotion.Envelope)
		}
	}
	return ids
}

func (r *reader) barredTo(e index.Entry) (names []string) {
	if e.Record == nil || !r.Erased(e.Record.Content) {
		return nil
	}
	for _, seat := range r.Seats.Seats() {
		if r.Seats.Member(seat.Name, r.Name) && r.Barred(e.Record.Content, seat.Name) {
			names = append(names, seat.Name)
		}
	}
	return names
}

// Erased reports whether an entry of any space has lost content to an erasure.
func (l *Ledger) Erased(id envelope.Hash) (bool, error) {
	return read(l, "", func(r *reader) (bool, error) {
		e, _ := r.Anywhere(id)
		return slices.ContainsFunc(e.Contents(), index.In(r.View, e.Space).Erased), nil
	})
}

// Blank overwrites with zeros whatever data has of a text that was erased, and reports whether it had any.
func (l *Ledger) Blank(key envelope.SigningKey, data []byte) (found bool, err error) {
	_, err = read(l, "", func(r *reader) (struct{}, error) {
		found = erasure.Blank(r.View, key, data) || found
		return struct{}{}, nil
	})
	return found, err
}

// IntendAgain notes every erasure of the log as unfinished. It is for a copy of an office, which may have been
// taken between an erasure and the expiry of its mail.
func (l *Ledger) IntendAgain() error {
	intents, err := read(l, "", func(r *reader) ([]Intent, error) {
		intent := func(e index.Entry) Intent { return intentOf(e.Entry, e.ID) }
		return index.Map(r.All(index.Erasures(r.View)), intent), nil
	})
	if err != nil {
		return err
	}
	return l.intend(intents)
}

const (
	intentPrefix   = "erasing-"
	abandonedAfter = time.Minute
)

// Intent is an erasure that may have been committed while the mail with the same words is
// still live. The two are in different journals, so its name is kept until both are done.
type Intent struct {
	Space  string
	Target envelope.Hash
	by     string // the entry that asks for it
}

func intentOf(e promotion.Entry, id envelope.Hash) Intent {
	return Intent{e.Space, e.Verdict.Target, id.Short()}
}

func (i Intent) name() string {
	return intentPrefix + i.Target.Hex() + "-" + hex.EncodeToString([]byte(i.Space)) + "-" + i.by
}

// Intend returns the erasures among the entries, and notes them durably. A disk too full for that must not prevent them.
func (l *Ledger) Intend(screened promotion.Screened) (intents []Intent, err error) {
	for _, verified := range screened.Entries() {
		if e := verified.Entry(); e.Does(promotion.Erase) {
			intents = append(intents, intentOf(e, verified.ID()))
		}
	}
	return intents, l.intend(intents)
}

func (l *Ledger) intend(intents []Intent) error {
	if len(intents) == 0 {
		return nil
	}
	return l.backend.Intend(index.Map(intents, Intent.name))
}

// Intents returns those that are not fulfilled. It does not open the ledger.
// In a Database it leaves out those under a minute old, whose entries may still be on their way.
func (l *Ledger) Intents() (intents []Intent, err error) {
	names, err := l.backend.Intents(abandonedAfter)
	for _, name := range names {
		if parts := strings.Split(name, "-"); len(parts) == 4 {
			target, _ := envelope.ParseHash("sha256:" + parts[1])
			space, _ := hex.DecodeString(parts[2])
			if intent := (Intent{string(space), target, parts[3]}); intent.name() == name {
				intents = append(intents, intent)
			}
		}
	}
	return intents, err
}

// Fulfil forgets an intent. If that fails or is lost, whoever lists it next finds nothing left to do.
func (l *Ledger) Fulfil(intent Intent) { _ = l.backend.Fulfil(intent.name()) }

// intentList keeps the names of intents.
type intentList interface {
	// Intend adds names, durably.
	Intend(names []string) error
	// Intents may leave out those that were added less than age ago.
	Intents(age time.Duration) ([]string, error)
	Fulfil(name string) error
}

// intentFiles keeps each name as an empty file.
type intentFiles struct {
	fs  disk.FS
	dir string
}

func (f intentFiles) Intend(names []string) (err error) {
	for i := 0; i < len(names) && err == nil; i++ {
		err = disk.Use(f.fs, filepath.Join(f.dir, names[i]), os.O_WRONLY|os.O_CREATE, func(disk.File) error { return nil })
	}
	if err == nil {
		err = f.fs.SyncDir(f.dir)
	}
	if disk.Full(err) {
		return nil
	}
	return disk.IgnoreMissing(err)
}

func (f intentFiles) Intents(time.Duration) ([]string, error) {
	files, err := f.fs.List(f.dir)
	return slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, intentPrefix) }), disk.IgnoreMissing(err)
}

func (f intentFiles) Fulfil(name string) error { return f.fs.Remove(filepath.Join(f.dir, name)) }
