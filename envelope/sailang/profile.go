package sailang

import (
	"bytes"
	_ "embed" // for the built-in dictionary
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
)

// MaxDictionary is the largest dictionary file, in bytes.
const MaxDictionary = 256 << 10

// The frame versions. They differ only in the evidence slot of goals and values.
const (
	olderFrames   = 3
	currentFrames = 4
)

// Profile is a frame version and a dictionary: all that is needed to write and
// read frames. It never changes. Its zero value has no dictionary and is refused.
type Profile struct {
	id     envelope.Hash
	frames int
	dictionary
}

// The bytes of this file are hashed into the profile's id. To change an atom, add a new version.
//
//go:embed saipost-1.json
var builtinFile string

var builtin = sync.OnceValue(func() Profile {
	profile, err := LoadProfileVersion([]byte(builtinFile), "saipost-1", currentFrames)
	if err != nil {
		panic(err) // the file is compiled in, and tested
	}
	return profile
})

// DefaultProfile returns the profile of the built-in dictionary, saipost-1, which it parses on first use.
func DefaultProfile() Profile { return builtin() }

// LoadProfile reads a dictionary file of any version, for current frames. It takes the
// byte order mark, UTF-16 or CRLF that an editor may have saved, but the id
// covers the bytes as they are, so each of those makes another profile.
func LoadProfile(file []byte) (Profile, error) {
	if err := checkDictionarySize(file); err != nil {
		return Profile{}, err
	}
	// UTF-16 grows by half at most on its way to UTF-8.
	text, err := textfile.Read(bytes.NewReader(file), 2*MaxDictionary, refusal.DictionaryOversize)
	if err != nil {
		return Profile{}, err
	}
	doc, err := parseDocument(text)
	if err != nil {
		return Profile{}, err
	}
	if doc.version == "" {
		return Profile{}, refusal.DictionaryMalformed.New(`"version" is not a name in quotes`)
	}
	return newProfile(file, doc, currentFrames)
}

// LoadProfileVersion reads a profile that was agreed with another implementation: the
// file must be plain UTF-8 and of that version, and frames is 3 or 4.
func LoadProfileVersion(file []byte, version string, frames int) (Profile, error) {
	if frames != olderFrames && frames != currentFrames {
		return Profile{}, refusal.UnsupportedFrameVersion.New("there is no frame version %d", frames)
	}
	if err := checkDictionarySize(file); err != nil {
		return Profile{}, err
	}
	doc, err := parseDocument(file)
	if err != nil {
		return Profile{}, err
	}
	if doc.version == "" || doc.version != version {
		return Profile{}, refusal.DictionaryVersionMismatch.New("the dictionary is not of version %s", refusal.Quote(version))
	}
	return newProfile(file, doc, frames)
}

func checkDictionarySize(file []byte) error {
	if len(file) > MaxDictionary {
		return refusal.DictionaryOversize.New("the dictionary is over %d bytes", MaxDictionary)
	}
	return nil
}

func newProfile(file []byte, doc document, frames int) (Profile, error) {
	words, err := parseAtoms(doc.atoms)
	if err != nil {
		return Profile{}, err
	}
	descriptor := fmt.Appendf(nil, "SAIP%d\nFRAME:%[1]d\nDICT:%s\nDIGEST:%s\n", frames, doc.version, envelope.HashOf(file))
	return Profile{envelope.HashOf(descriptor), frames, words}, nil
}

// ID names the frame version and the exact bytes of the dictionary's file.
func (p Profile) ID() envelope.Hash { return p.id }

// Atoms lists the dictionary, sorted by name.
func (p Profile) Atoms() []Atom {
	return slices.SortedFunc(maps.Values(p.byName), func(a, b Atom) int { return strings.Compare(a.Name, b.Name) })
}

// FrameVersion is 3 or 4, or 0 if no dictionary was loaded.
func (p Profile) FrameVersion() int { return p.frames }

// Wire returns the token that frames carry for an atom, or nothing if the dictionary lacks the atom.
func (p Profile) Wire(atom string) string { return p.byName[atom].Wire }

// AtomOf returns the name of the atom that a wire token stands for, or nothing.
func (p Profile) AtomOf(wire string) string { return p.byWire[wire] }

// Interest is what a reader cares about, as a person would type it.
type Interest struct {
	Atoms    []string // claims that name one are relevant; in any letter case, with - or _
	Noise    []string // claims made of these atoms alone are ignored, unless they are relevant
	Subjects []string // records about one are relevant; letter case matters, as it does in a record
	Watched  []string // ids of records, or their first 8 or more digits; what refers to one is opened
}

// Alias is a short name, such as @1, for a record that frames refer to.
// It means nothing outside the page of frames that defines it.
type Alias struct {
	Name   string        `json:"name"`
	Target envelope.Hash `json:"target"`
}
