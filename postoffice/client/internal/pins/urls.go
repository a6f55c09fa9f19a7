package pins

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	// maxAliases bounds how many URLs of one office are remembered.
	maxAliases = 128
	// detourLife is how long new processes avoid a URL that failed. After that it gets its share of them again.
	detourLife = 5 * time.Minute
)

// detour is the URL that answered when another did not.
type detour struct {
	URL   string    `json:"url"`
	Since time.Time `json:"since"`
}

func urlFile(url string) string {
	return "url-" + envelope.HashOf([]byte(strings.ToLower(url))).Hex()[:32] + ".json"
}

// Office returns the id that is pinned for any of an office's URLs, or the zero one. It refuses URLs of different offices.
func (p Pins) Office(urls []string) (id envelope.Hash, err error) {
	var first string
	for _, url := range urls {
		f, _, err := p.read(urlFile(url))
		switch {
		case err != nil:
			return id, err
		case id == envelope.Hash{}:
			id, first = f.Office, url
		case cmp.Or(f.Office, id) != id:
			return id, refusal.OfficeKeyChanged.New("this machine pinned %s as the office %s, and %s as %s", first, id.Short(), url, f.Office.Short()).
				WithHint("Give --office only the daemons of one office. If these are, say which with `saipost pin office KEY`.")
		}
	}
	return id, nil
}

// CheckOffice refuses another id, from the URL at, than the first that any of urls gave.
func (p Pins) CheckOffice(urls []string, at string, id envelope.Hash) error {
	pinned, err := p.Office(urls)
	pinned = cmp.Or(pinned, id)
	for i := 0; i < len(urls) && err == nil && pinned == id; i++ {
		var f file
		f, err = p.update(urlFile(urls[i]), func(f *file) { f.Office = cmp.Or(f.Office, id) })
		pinned = f.Office
	}
	if err == nil && pinned != id {
		err = refusal.OfficeKeyChanged.New("%s is now the office %s, and this machine pinned %s", at, id.Short(), pinned.Short())
	}
	return err
}

// AcceptOffice pins an id for each URL, whatever was pinned before.
func (p Pins) AcceptOffice(urls []string, id envelope.Hash) error {
	for _, url := range urls {
		if _, err := p.update(urlFile(url), func(f *file) { f.Office = id }); err != nil {
			return err
		}
	}
	return nil
}

// Aliases remembers that urls are one office's, and returns them, sorted, with those that they were named beside before.
// So what is kept under one of them is found again after the list has changed.
func (p Pins) Aliases(urls []string) ([]string, error) {
	id, err := p.Office(urls)
	if err != nil {
		return nil, err
	}
	aliases := slices.Clone(urls)
	for _, url := range urls {
		f, _, err := p.read(urlFile(url))
		if err != nil {
			return nil, err
		}
		for _, alias := range f.Beside {
			if slices.Contains(aliases, alias) || len(aliases) >= maxAliases {
				continue
			}
			if other, _, err := p.read(urlFile(alias)); err != nil {
				return nil, err
			} else if cmp.Or(other.Office, id) == cmp.Or(id, other.Office) { // else one of them has become another office
				aliases, id = append(aliases, alias), cmp.Or(id, other.Office)
			}
		}
	}
	slices.Sort(aliases)
	if len(aliases) == 1 {
		return aliases, nil
	}
	for _, url := range aliases {
		if _, err := p.update(urlFile(url), func(f *file) { f.Office, f.Beside = cmp.Or(f.Office, id), aliases }); err != nil {
			return nil, err
		}
	}
	return aliases, nil
}

// NoteDetour tells later processes that would start at one URL to start at another. It may be lost.
func (p Pins) NoteDetour(from, to string, now time.Time) {
	_, _ = p.update(urlFile(from), func(f *file) { f.Detour = detour{to, now.UTC().Truncate(time.Second)} })
}

// Detour returns the URL to start at in place of from, which may be from itself.
func (p Pins) Detour(from string, now time.Time) string {
	if f, _, err := p.read(urlFile(from)); err == nil && now.Sub(f.Detour.Since).Abs() < detourLife {
		return f.Detour.URL
	}
	return from
}
