package sailang

import (
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"golang.org/x/text/encoding/unicode"
)

func TestTheBuiltInDictionaryIsAsTheSpecSays(t *testing.T) {
	p, spec := DefaultProfile(), string(testrig.Read(t, testrig.Repository("spec/triage.md")))
	if !strings.Contains(spec, p.ID().String()) {
		t.Errorf("the id is now %s: a changed dictionary needs a new version", p.ID())
	}
	atoms := p.Atoms()
	testrig.Equal(t, "atoms", len(atoms), 68)
	testrig.Equal(t, "sorted", slices.IsSortedFunc(atoms, func(a, b Atom) int { return strings.Compare(a.Name, b.Name) }), true)
	for _, atom := range atoms {
		if atom.Wire != atom.Name && p.Wire(atom.Wire) != "" || len(atom.Wire) > min(10, len(atom.Name)) {
			t.Errorf("the wire token of %s is another atom, or too long", atom.Name)
		}
	}
}

func TestAnEditorChangesTheIDButNotTheAtoms(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(builtinFile)
	testrig.Must(t, err)
	ids := map[envelope.Hash]bool{}
	for _, file := range []string{builtinFile, "\ufeff" + builtinFile, strings.ReplaceAll(builtinFile, "\n", "\r\n"), wide} {
		p, err := LoadProfile([]byte(file))
		testrig.Must(t, err)
		testrig.Equal(t, "same atoms", slices.Equal(p.Atoms(), DefaultProfile().Atoms()), true)
		ids[p.ID()] = true
	}
	testrig.Equal(t, "ids", len(ids), 4)
	testrig.Equal(t, "the unchanged file keeps its id", ids[DefaultProfile().ID()], true)
	_, err = LoadProfileVersion([]byte("\ufeff"+builtinFile), "saipost-1", 4)
	testrig.Refused(t, err, refusal.DictionaryMalformed)
}

func TestABadDictionaryIsRefusedAtItsFirstFault(t *testing.T) {
	with := func(entries string) string { return `{"version":"x","atoms":{` + entries + `}}` }
	const a, z = `"A":{"wire":"W","render":"r"}`, `"Z":{"wire":"W","render":"r"}`
	for _, c := range []struct {
		file    string
		code    refusal.Code
		message string
	}{
		{"", refusal.DictionaryMalformed, "line 1"},
		{"{\n\"version\": \"x\",\n}", refusal.DictionaryMalformed, "line 3"},
		{"null", refusal.DictionaryMalformed, "object"},
		{with(`"A":{"wire":"W","render":"` + "\xff" + `"}`), refusal.DictionaryMalformed, "UTF-8"},
		{`{"Version":"x","atoms":{}}`, refusal.DictionaryMalformed, "object"},
		{`{"version":1,"atoms":{}}`, refusal.DictionaryMalformed, "in quotes"},
		{`{"version":"x","atoms":[]}`, refusal.DictionaryMalformed, `"atoms"`},
		{with(`"A":"W"`), refusal.DictionaryMalformed, "entry"},
		{with(`"A":{"wire":"W"}`), refusal.DictionaryMalformed, "render"},
		{with(a + "," + a), refusal.DictionaryAmbiguous, "twice"},
		{with(z + "," + a + `,"B":null`), refusal.DictionaryAmbiguous, `"Z" and "A"`},
		{with(z + `,"B":null,` + a), refusal.DictionaryMalformed, `"B"`},
		{with("") + strings.Repeat(" ", MaxDictionary), refusal.DictionaryOversize, "262144"},
	} {
		_, err := LoadProfile([]byte(c.file))
		testrig.Refused(t, err, c.code)
		if !strings.Contains(err.Error(), c.message) {
			t.Errorf("%v lacks %q", err, c.message)
		}
	}
}

func TestAnAgreedProfileMustBeTheOneThatWasAgreed(t *testing.T) {
	file := testrig.Read(t, "saipost-1.json")
	_, err := LoadProfileVersion(file, "another", currentFrames)
	testrig.Refused(t, err, refusal.DictionaryVersionMismatch)
	_, err = LoadProfileVersion(file, "another", currentFrames+1)
	testrig.Refused(t, err, refusal.UnsupportedFrameVersion)
}
