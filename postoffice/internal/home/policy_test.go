package home

import (
	"os"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
)

func TestTheLastGoodSettingsOutliveAnyMistake(t *testing.T) {
	const good = "ttl = \"20d\"\ninbox_mib = 4000\n"
	writes := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	for name, mistake := range map[string]struct {
		make    func(path string) error
		inDoubt bool
	}{
		"an unknown key":      {writes(good + "inbox_mob = 3\n"), false},
		"a misspelt ttl":      {writes("tll = \"30d\"\n"), true},
		"an unquoted never":   {writes(good + "sweep_every = never\n"), true},
		"no bytes":            {writes(""), false},
		"blank lines":         {writes("\r\n \r\n"), false},
		"zeros":               {writes("\x00\x00\x00"), false},
		"cut inside a string": {writes(good[:8]), true},
		"cut inside a number": {writes(good[:len(good)-3]), false},
		"a folder":            {func(path string) error { return os.Mkdir(path, 0o700) }, false},
		"a link to no file":   {func(path string) error { return os.Symlink("gone", path) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			h, err := At(t.TempDir())
			testrig.Must(t, err)
			testrig.Write(t, h.ConfigPath(), []byte(good))
			policy, _ := h.Policy()
			testrig.Must(t, policy.Mistake)

			testrig.Must(t, os.Remove(h.ConfigPath()))
			testrig.Must(t, mistake.make(h.ConfigPath()))
			policy, _ = h.Policy()
			testrig.Refused(t, policy.Mistake, refusal.BadConfig)
			testrig.Equal(t, "the TTL", policy.TTL, 20*when.Day)
			testrig.Equal(t, "the limit", policy.InboxBytes, 4000<<20)
			testrig.Equal(t, "retention is in doubt", policy.RetentionInDoubt, mistake.inDoubt)

			testrig.Must(t, os.Remove(h.ConfigPath()))
			policy, _ = h.Policy()
			testrig.Must(t, policy.Mistake)
			testrig.Equal(t, "the TTL with no file", policy.TTL, 14*when.Day)
			testrig.Equal(t, "what is kept of the old one", string(h.GoodConfig()), "")
		})
	}
}
