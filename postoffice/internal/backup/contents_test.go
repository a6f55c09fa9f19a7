package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/home"
)

func TestARestorePutsBackAllThatIsNotDerived(t *testing.T) {
	ctx, old := t.Context(), t.TempDir()
	operator, err := client.New(client.Options{Home: old, State: t.TempDir()})
	testrig.Must(t, err)
	_, err = operator.Init(ctx)
	testrig.Must(t, err)
	_, _, err = operator.AddSeat(ctx, "lock", "", "")
	testrig.Must(t, err)
	testrig.Write(t, filepath.Join(old, "config.toml"), []byte("ttl = \"30d\"\n"))
	testrig.Must(t, operator.Health(ctx))

	hex := strings.Repeat("ab", 32)
	box := "outbox/" + hex[:32] + "/lock/"
	kept := map[string]string{
		"config.toml":                      "ttl = \"30d\"\ninbox_mob = 1\n",
		"recall-audit.jsonl":               "{}\n",
		box + "office":                     "https://office.example",
		box + "1-" + hex + "-none.queued":  "waits",
		box + "2-" + hex + "-none.refused": "was refused",
		box + "seats/bob.json":             "a seat",
		"pins/office-" + hex + ".json":     "a pin",
		"projects/spaces.json":             "a project",
	}
	write := func(name, text string) {
		testrig.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(old, name)), 0o700))
		testrig.Write(t, filepath.Join(old, name), []byte(text))
	}
	for name, text := range kept {
		write(name, text)
	}
	write(box+"lock", "")
	write("pins/.staging", "half")
	write("notes.txt", "the operator's own")

	file := filepath.Join(t.TempDir(), "office.tar")
	taken, err := Take(ctx, home.On(disk.OS{}, old), operator, file, nil)
	testrig.Must(t, err)
	testrig.Equal(t, "strays", fmt.Sprint(taken.Strays), "[notes.txt]")

	for _, target := range []string{t.TempDir(), filepath.Join(t.TempDir(), "new")} {
		_, err := Restore(ctx, home.On(disk.OS{}, target), file, postoffice.RestoreOptions{Keys: filepath.Join(old, "keys")})
		testrig.Must(t, err)
		for name, text := range kept {
			testrig.Equal(t, name, string(testrig.Read(t, filepath.Join(target, name))), text)
		}
		restored, err := client.New(client.Options{Home: target, State: t.TempDir()})
		testrig.Must(t, err)
		status, err := restored.Status(ctx)
		testrig.Must(t, err)
		testrig.Refused(t, status.ConfigError, refusal.BadConfig)
		testrig.Equal(t, "the last good TTL", status.Seats[0].TTLSeconds, 30*24*60*60)
		testrig.Equal(t, "the period of its sweeps", status.Sweeping.EverySeconds, 60*60)
	}
}
