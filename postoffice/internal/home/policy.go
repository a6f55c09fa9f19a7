package home

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/office"
)

// GoodConfigName is the copy of config.toml as it last was without a mistake.
const GoodConfigName = "config.good"

// savingPause outlasts the moment in which an editor that saves by renaming leaves no file.
const savingPause = 50 * time.Millisecond

// keepingGood makes a process's goroutines take turns to write that copy. The home's lock keeps other processes out.
var keepingGood sync.Mutex

// Policy returns the settings of config.toml or, with its Mistake, the last good ones. It never fails.
// The caller has the home's lock.
func (h Home) Policy() (office.Policy, error) {
	good := h.GoodConfig()
	edit := h.ReadConfig(good)
	if edit.Mistake == nil && !bytes.Equal(edit.Text, good) {
		keepingGood.Lock()
		defer keepingGood.Unlock()
		good = h.GoodConfig()
		edit = h.ReadConfig(good) // again, so that an older text never replaces a newer
		if edit.Mistake == nil && h.keepGood(edit.Text) != nil {
			_ = h.keepGood(nil) // an older copy must not pass for the last
		}
	}
	if edit.Mistake != nil {
		return edit.Over(good), nil
	}
	return edit.policy, nil
}

// GoodConfig returns the last text that had no mistake, which is empty if there was none.
func (h Home) GoodConfig() []byte {
	text, _ := disk.ReadFile(h.FS(), h.path(GoodConfigName), maxConfig) // a copy that cannot be read is none
	return text
}

func (h Home) keepGood(text []byte) error { return h.replaceOrRemove(GoodConfigName, text) }

// SetConfig makes text, which has no mistake, the home's settings. The caller has the home's lock.
func (h Home) SetConfig(text []byte) error {
	if err := h.replaceOrRemove(ConfigName, text); err != nil {
		return err
	}
	return h.keepGood(text)
}

func (h Home) replaceOrRemove(name string, text []byte) error {
	if len(text) == 0 {
		return disk.IgnoreMissing(h.FS().Remove(h.path(name)))
	}
	return disk.Replace(h.FS(), h.path(name), bytes.NewReader(text))
}

// Edit is config.toml as it is now.
type Edit struct {
	Text    []byte // empty if there is no file
	Mistake error  // why it must not count
	policy  office.Policy
}

// ReadConfig reads config.toml. What it held before tells a file that was emptied or cut short from a new one.
func (h Home) ReadConfig(before []byte) Edit {
	text, err := h.configText()
	if errors.Is(err, fs.ErrNotExist) && len(before) > 0 {
		time.Sleep(savingPause)
		text, err = h.configText()
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Edit{policy: office.DefaultPolicy()}
	case err != nil:
		return Edit{Mistake: h.unreadableConfig(err)}
	case blank(text) && !blank(before):
		mistake := refusal.BadConfig.New("%s is empty, and had settings", h.ConfigPath()).
			WithHint("Write them again or, to go back to the defaults, remove the file.")
		return Edit{Mistake: mistake}
	}
	policy, err := ParsePolicy(h.ConfigPath(), text)
	if err == nil && cutShort(text, before) {
		err = refusal.BadConfig.New("%s is its last version, cut short in the middle of a line", h.ConfigPath()).
			WithHint("Save it again. If it is as you meant it, end its last line.")
	}
	return Edit{Text: text, Mistake: err, policy: policy}
}

func (h Home) unreadableConfig(err error) error {
	if errors.Is(err, refusal.BadConfig) {
		return refusal.BadConfig.New("%s: %s", h.ConfigPath(), refusal.From(err).Message)
	}
	return refusal.BadConfig.New("%s cannot be read: %s", h.ConfigPath(), refusal.From(err).Message).
		WithHint("Make it a file that the office's user can read.")
}

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// cutShort reports whether text stops inside a line of before, as inbox_mib = 40 does inside inbox_mib = 4096.
func cutShort(text, before []byte) bool {
	lost, isStart := bytes.CutPrefix(before, text)
	endsLine := bytes.HasSuffix(text, []byte("\n"))
	return isStart && !endsLine && !blank(text) && !blank(lost) && bytes.HasSuffix(lost, []byte("\n"))
}

// aboutRetention matches a line that may be meant to say when mail expires, however its key is misspelt.
var aboutRetention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)ttl|sweep|never|\d\s*[dwh]`)
})

// Over returns the policy of good, the last text without a mistake, marked with e's.
func (e Edit) Over(good []byte) office.Policy {
	policy, err := ParsePolicy(GoodConfigName, good)
	if err != nil {
		policy, good = office.DefaultPolicy(), nil
	}
	policy.Mistake = e.Mistake
	policy.RetentionInDoubt = blank(good)
	known := map[string]bool{}
	for line := range bytes.Lines(good) {
		known[string(bytes.TrimSpace(line))] = true
	}
	for line := range bytes.Lines(e.Text) {
		if !known[string(bytes.TrimSpace(line))] && aboutRetention().Match(line) {
			policy.RetentionInDoubt = true
		}
	}
	return policy
}
