package setup

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	maxFlags = 32
	maxWord  = 4096 // bytes in a path or a flag
	// maxServerName leaves room for a tool's name in the 64 characters that models allow the two together.
	maxServerName = 40
)

// Request says which seat to set up, and where.
type Request struct {
	Host Host
	Seat string
	// Project is the folder that the host is started in. Empty means the working folder.
	Project string
	// User chooses the user's own settings, for every project, instead.
	User bool
	// Program is the absolute path of saipost. An undo needs none.
	Program string
	// Flags follow every command, so paths in them must be absolute.
	Flags []string
	// Undo removes the seat's entries.
	Undo bool
}

func (r Request) check() error {
	if !slices.Contains(Hosts(), r.Host) {
		return refusal.UnknownHost.New("%s is not a host that saipost can set up", refusal.Quote(string(r.Host)))
	}
	if err := envelope.CheckSeat(r.Seat); err != nil {
		return err
	}
	switch {
	case len(r.Project) > maxWord:
		return refusal.BadSetupPath.New("the project's path is over %d bytes", maxWord)
	case r.Undo:
		return nil
	case !filepath.IsAbs(r.Program):
		return refusal.BadSetupPath.New("the program %s is not an absolute path", refusal.Quote(r.Program))
	case len(r.Flags) > maxFlags:
		return refusal.Usage.New("%d flags are more than the %d that setup passes on", len(r.Flags), maxFlags)
	}
	for _, word := range append([]string{r.Program}, r.Flags...) {
		if err := r.Host.checkWord(word); err != nil {
			return err
		}
	}
	return nil
}

func (h Host) checkWord(word string) error {
	switch flag, _, _ := strings.Cut(word, "="); {
	case flag == "--as", flag == wakeFlag:
		return refusal.Usage.New("setup adds %s by itself", flag)
	case len(word) > maxWord:
		return refusal.BadSetupPath.New("%s is over %d bytes", refusal.Quote(word), maxWord)
	case !utf8.ValidString(word), strings.ContainsFunc(word, unicode.IsControl):
		return refusal.BadSetupPath.New("%s holds a control character or is not UTF-8", refusal.Quote(word))
	case h == Gemini && strings.Contains(word, "$"), h == Claude && strings.Contains(word, "${"):
		// They expand variables as they read their settings, and have no escape.
		return refusal.BadSetupPath.New("%s would take the $ in %s for a variable", h.Title(), refusal.Quote(word)).
			WithHint("Move it to a path without a $.")
	}
	return nil
}

func (r Request) layout() (layout, error) {
	if r.User {
		return r.Host.userLayout()
	}
	return r.Host.projectLayout(r.Project)
}

// serverName is made of letters, digits and hyphens, which every host takes.
// Where that loses part of the seat's name, a digest keeps seats apart.
func serverName(seat string) string {
	whole := "saipost-" + seat
	name := strings.NewReplacer("_", "-", ".", "-").Replace(whole)
	if name == whole && len(name) <= maxServerName {
		return name
	}
	digest := sha256.Sum256([]byte(strings.ToLower(seat)))
	suffix := fmt.Sprintf("-%x", digest[:4])
	return name[:min(len(name), maxServerName-len(suffix))] + suffix
}
