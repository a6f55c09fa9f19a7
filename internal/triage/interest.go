package triage

import (
	"cmp"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// The limits of each list of an Interest.
const (
	maxEntries = 4096
	maxEntry   = 1024 // bytes
)

// selectorFor refuses an entry that could never match, since that would silently turn mail away.
func selectorFor(p sailang.Profile, in sailang.Interest) (selector, error) {
	known := func(typed string) (string, error) { return readAtom(p, typed) }
	atoms, atomsErr := readList("atoms", in.Atoms, known)
	noise, noiseErr := readList("noise", in.Noise, known)
	subjects, subjectsErr := readList("subjects", in.Subjects, readSubject)
	watched, watchedErr := readList("watched ids", in.Watched, readWatched)
	return selector{atoms, noise, subjects, watched}, cmp.Or(checkLoaded(p), atomsErr, noiseErr, subjectsErr, watchedErr)
}

func readList(name string, entries []string, read func(typed string) (string, error)) (set, error) {
	if len(entries) > maxEntries {
		return nil, refusal.BadInterest.New("the list of %s has over %d entries", name, maxEntries)
	}
	members := make(set, len(entries))
	for i, typed := range entries {
		if len(typed) > maxEntry {
			return nil, refusal.BadInterest.New("entry %d in the list of %s is over %d bytes", i+1, name, maxEntry)
		}
		member, err := read(strings.TrimFunc(typed, isSpace))
		if err != nil {
			return nil, err
		}
		members[member] = true
	}
	return members, nil
}

// readAtom can always forgive case and hyphens, because no atom has a small letter or a hyphen.
func readAtom(p sailang.Profile, typed string) (string, error) {
	name := strings.ToUpper(strings.ReplaceAll(typed, "-", "_"))
	if p.Wire(name) != "" {
		return name, nil
	}
	refused := refusal.UnknownAtom.New("the dictionary has no atom %s", refusal.Quote(typed))
	if atom := p.AtomOf(name); atom != "" {
		return "", refused.WithHint("That is how frames spell %s. Name the atom itself.", atom)
	}
	return "", refused.Suggesting(name, candidates(p, name))
}

// candidates prefers the atoms that contain name: by edit distance alone, TEST is far from TEST_FAILED.
func candidates(p sailang.Profile, name string) []string {
	var all, containing []string
	for _, atom := range p.Atoms() {
		all = append(all, atom.Name)
		if strings.Contains(atom.Name, name) {
			containing = append(containing, atom.Name)
		}
	}
	if len(containing) > 0 {
		return containing
	}
	return all
}

func readSubject(typed string) (string, error) {
	if typed == "" || strings.ContainsFunc(typed, isSpace) {
		return "", refusal.BadInterest.New("%s cannot be the subject of a record", refusal.Quote(typed)).
			WithHint("A subject is one word, such as queue or retry-policy. Give each on its own.")
	}
	return typed, nil
}

func readWatched(typed string) (string, error) {
	prefix, err := envelope.ParsePrefix(typed)
	if err != nil {
		return "", refusal.BadInterest.New("%s is not the id of a record", refusal.Quote(typed)).
			WithHint("Give the hash on the record's ID line, or its first 8 or more hex digits.")
	}
	return prefix.String(), nil
}

func checkLoaded(p sailang.Profile) error {
	if p.FrameVersion() == 0 {
		return refusal.DictionaryMissing.New("no dictionary was loaded")
	}
	return nil
}
