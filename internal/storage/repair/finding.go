package repair

import "github.com/saipost/saipost/internal/refusal"

// Finding is damage to one thing. As an error it is its Refusal.
type Finding struct {
	// ID names the thing, if that is known.
	ID      string
	Refusal *refusal.Error
	// Remains are the damaged bytes, if they are the thing's own.
	Remains []byte
}

func (f *Finding) Error() string { return f.Refusal.Error() }
func (f *Finding) Unwrap() error { return f.Refusal }

// maxFindings is the most things that one salvage names. The last then counts the rest.
const maxFindings = 10_000

// Findings collects what the damage to one journal has touched.
type Findings struct {
	list    []*Finding
	unnamed int
}

// Note names something that the damage has touched.
func (f *Findings) Note(id, format string, args ...any) {
	if len(f.list) == maxFindings {
		f.unnamed++
		return
	}
	f.list = append(f.list, &Finding{ID: id, Refusal: refusal.JournalDamaged.New(format, args...)})
}

// All returns them in the order in which they were noted.
func (f *Findings) All() []*Finding {
	if f.unnamed == 0 {
		return f.list
	}
	rest := refusal.JournalDamaged.New("%d more things are touched by the same damage", f.unnamed)
	return append(f.list, &Finding{Refusal: rest})
}
