package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/cmd/internal/userfile"
)

// receipt remembers the folder, files, objects and arrays that were there but
// empty when setup filled them. An undo removes all else that it leaves empty.
// It lives in the user's state folder, and only while it has something to say.
// Losing it loses no setting.
type receipt struct {
	file       *file // nil if there is nowhere to keep it
	old, fresh []emptyPlace
}

type emptyPlace struct {
	Place string `json:"place"`
	// Blank is the white space between its brackets.
	Blank string `json:"blank,omitempty"`
}

func readReceipt(at layout) *receipt {
	state := userfile.StateDir()
	if state == "" {
		return &receipt{}
	}
	digest := sha256.Sum256([]byte(at.servers + "\x00" + at.hooks))
	f, err := readFile(filepath.Join(state, fmt.Sprintf("setup-%x.json", digest[:16])), true)
	r := &receipt{file: f}
	if err == nil && json.Unmarshal([]byte(f.text), &r.old) != nil {
		r.old = nil
	}
	return r
}

func (r *receipt) note(place, blank string) { r.fresh = append(r.fresh, emptyPlace{place, blank}) }

func (r *receipt) found(place string) (blank string, ok bool) {
	i := slices.IndexFunc(r.old, func(p emptyPlace) bool { return p.Place == place })
	if i < 0 || !isBlank(r.old[i].Blank) {
		return "", false
	}
	return r.old[i].Blank, true
}

// update returns the receipt's file if that must change, given whether any seat is set up before and after.
func (r *receipt) update(before, after bool) []*file {
	if r.file == nil {
		return nil
	}
	places := r.fresh
	for _, old := range r.old {
		if before && !slices.ContainsFunc(places, func(p emptyPlace) bool { return p.Place == old.Place }) {
			places = append(places, old)
		}
	}
	r.file.gone = !after || len(places) == 0
	if !r.file.gone {
		r.file.text = encode(places)
	}
	if !r.file.changes() {
		return nil
	}
	return []*file{r.file}
}
