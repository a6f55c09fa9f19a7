//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(pattern)
	if err != nil || len(found) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return found
}

func TestEveryFixtureOpensWhole(t *testing.T) {
	oneAtATime(t)
	for _, archive := range glob(t, fixtures+"/*.tar.gz") {
		for name, test := range map[string]func(fixture){
			"as it was left":  fixture.answersAsRecorded,
			"without indexes": func(f fixture) { testrig.Must(f.t, os.RemoveAll(f.path("office/derived"))); f.answersAsRecorded() },
			"goes on":         fixture.goesOn,
			"is restored":     fixture.isRestored,
		} {
			t.Run(filepath.Base(archive)+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(unpack(t, testrig.Read(t, archive)))
			})
		}
	}
}

func (f fixture) answersAsRecorded() {
	contains(f.t, "", f.answers(), testrig.Read(f.t, f.path("answers.json")))
}

// corrected holds the recorded answers that were wrong, with the right ones. The fixtures' claim has one check,
// under a key that was revoked afterwards, and ledger show follows the default policy.
var corrected = map[string]string{
	"/ledger show ID/evidence/0/checks/0/counts: true": "false",
	`/ledger show ID/evidence/0/state: "checked"`:      `"available"`,
	replacedHit + "/considered: 2":                     "3",
}

// replacedHit is a search that finds a memory which was merged. The first release did not serve its successor.
const replacedHit = "/recall --vector [0,1]"

var shortID = regexp.MustCompile(`\b[0-9a-f]{12}\b`)

// contains demands every recorded member of a JSON value, and allows more.
func contains(t *testing.T, at string, got, recorded json.RawMessage) {
	switch {
	case string(recorded) == `"`+varies+`"` && got != nil:
	case got != nil && got[0] == '{' && recorded[0] == '{':
		members := testrig.Decode[map[string]json.RawMessage](t, got)
		for name, member := range testrig.Decode[map[string]json.RawMessage](t, recorded) {
			contains(t, at+"/"+name, members[name], member)
		}
	case got != nil && got[0] == '[' && recorded[0] == '[':
		items, recordedItems := testrig.Decode[[]json.RawMessage](t, got), testrig.Decode[[]json.RawMessage](t, recorded)
		if at == replacedHit+"/items" && len(items) > len(recordedItems) {
			testrig.Equal(t, "the further hit is a successor", bytes.Contains(items[len(items)-1], []byte(`"in_place_of"`)), true)
			items = items[:len(items)-1]
		}
		testrig.Equal(t, "items of "+at, len(items), len(recordedItems))
		for i := range items {
			contains(t, fmt.Sprint(at, "/", i), items[i], recordedItems[i])
		}
	default:
		want := cmp.Or(corrected[shortID.ReplaceAllString(at, "ID")+": "+string(recorded)], string(recorded))
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", at, got, want)
		}
	}
}

func (f fixture) says(out, want string) {
	f.t.Helper()
	if !strings.Contains(out, want) {
		f.t.Fatalf("got %s, want %s", out, want)
	}
}

// rekey renames the one file that is named by the hash of a folder or a URL, which are not what they were.
func (f fixture) rekey(pattern, key string) {
	old := slices.Min(glob(f.t, f.path(pattern)))
	name := regexp.MustCompile(`[0-9a-f]{32}`).ReplaceAllString(filepath.Base(old), envelope.HashOf([]byte(key)).Hex()[:32])
	testrig.Must(f.t, os.Rename(old, filepath.Join(filepath.Dir(old), name)))
}

// goesOn uses what no question reads, and then writes on top of it all.
func (f fixture) goesOn() {
	f.desk().atTerminal("open --as vera --next --raw", 0, "For a key under a passphrase.", typed(passphrase+"\r"))
	f.rekey("office/hooks/*", f.path("office")+"\x00alice\x001")
	f.says(f.run("hook", "--as", "alice"), "2 unread, 1 new")
	f.says(f.run("send", "--as", "alice", "--to", "bob", "--topic", "ci", "--key", "first", "This body was moved."), "DUPLICATE")
	f.says(f.run("deliver", "letter.senv"), "ACCEPTED")
	f.jobsGoOn()

	d, address := f.serve()
	f.rekey("remote/outbox/*", address)
	f.rekey("remote/pins/url-*", address)
	f.says(f.remotely(address, "outbox", "flush"), "ACCEPTED")
	f.run("seat", "rotate", "alice")
	out, _ := f.try("send", "--to", "alice", "hello", "--json", "--home", "remote", "--as", "builder", "--office", address)
	f.says(string(out), "PEER_KEYS_CHANGED")
	testrig.Must(f.t, d.stop())

	f.run("remember", "--as", "alice", "The office was upgraded")
	f.says(f.run("status", "--json"), `"sweeping":{"every_seconds":0}`)
	f.run("sweep", "--clock-is-right") // the fixture has been off since it was written
	f.run("check")
	f.run("ledger", "verify", "--checkpoint", "checkpoint")
}

// jobsGoOn takes the open job with a share that was stored, and finishes it, if the fixture has jobs.
func (f fixture) jobsGoOn() {
	if !strings.Contains(string(testrig.Read(f.t, f.path("questions"))), "\njob list\n") {
		return
	}
	f.says(f.run("job", "add", "--as", "lead", "--to", "@workers", "--key", "build", "--topic", "build", "Build it"), "DONE")
	job := testrig.Decode[client.TakenJob](f.t, []byte(f.run("job", "take", "--as", "w2")))
	testrig.Equal(f.t, "the job and its lease", fmt.Sprint(string(job.Payload), job.Lease), "Test it2")
	f.run("job", "done", "--as", "w2", job.ID.Hex(), "--lease", "2")
	f.says(f.run("job", "take", "--as", "w1"), base64.StdEncoding.EncodeToString([]byte("Ship it")))
}

func (f fixture) isRestored() {
	testrig.Must(f.t, os.RemoveAll(f.path("office")))
	f.run("restore", "backup.tar", "--passphrase-file", "passphrase")
	office := testrig.Decode[struct{ Office envelope.Hash }](f.t, testrig.Read(f.t, glob(f.t, f.path("remote/pins/url-*"))[0])).Office
	f.rekey("state/saipost/seen/*", f.path("office")+"\x00"+office.Hex())
	out, _ := f.try("ledger", "verify", "--json")
	f.says(string(out), "LEDGER_ROLLED_BACK") // by the checkpoint that the user's state remembers
	f.run("ledger", "accept")
	f.run("check")
	f.run("ledger", "verify", "--checkpoint", "checkpoint", "--exact")
	f.says(f.run("legacy", "show", "--as", "bob", "flaky-ci"), "the next image")
	f.jobsGoOn()
}

// lacking is what no fixture has, as the script cannot leave it behind yet. README.md beside the fixtures says so.
var lacking = map[string]bool{"ledger/erasing-*": true, "embeddings.toml": true}

// TestTheFixturesHoldEveryKindOfStoredThing takes its lists from the code and the specification, so a new kind fails it.
func TestTheFixturesHoldEveryKindOfStoredThing(t *testing.T) {
	stored := map[string]string{}
	for _, archive := range glob(t, fixtures+"/*.tar.gz") {
		f := unpack(t, testrig.Read(t, archive))
		for _, file := range slices.Concat(glob(t, f.path("*/*")), glob(t, f.path("*/*/*"))) {
			_, name, _ := strings.Cut(strings.TrimPrefix(file, f.dir+"/"), "/")
			data, _ := os.ReadFile(file) // a folder has none
			stored[name] += string(data)
		}
	}
	const mail, ledger, again = "mail/index.jsonl", "ledger/log.jsonl", "; add it to " + fixtures + "/source/write.txtar, and run go test ./cmd/saipost -run WriteAFixture -fixture " + unreleased
	count := 0
	for _, list := range []struct {
		file, dir string
		types     []string
	}{
		{mail, "postoffice/internal/store/file", []string{"event", "delivered", "tombstone"}},
		{mail, "internal/storage/logstore", []string{"bagEvent"}},
		{mail, "envelope/roster", []string{"act", "Role"}},
		{ledger, "promotion/ledger", []string{"event"}},
		{ledger, "promotion/internal/index", []string{"Leaf"}},
		{ledger, "promotion", []string{"Entry", "Record", "Class", "Remembered", "Promotion", "Link", "Judgment", "Act", "Note", "Import"}},
		{ledger, "promotion/standing", []string{"Relation"}},
	} {
		for _, name := range list.types {
			for _, text := range spellings(t, list.dir, name) {
				count++
				if !strings.Contains(stored[list.file], text) {
					t.Errorf("no fixture's %s has %s, of %s.%s%s", list.file, text, list.dir, name, again)
				}
			}
		}
	}
	for file, text := range map[string]string{
		mail: `"reason":"ERASED"`, "keys/vera.json": `"vault":`, "keys/alice.json": `"ed25519_seeds":`, "quarantine/dropped": "1",
	} {
		testrig.Equal(t, file+" has "+text, strings.Contains(stored[file], text), true)
	}
	for _, format := range []string{promotion.FromMagpie, promotion.FromStratum, promotion.FromFork, promotion.FromMemories} {
		testrig.Equal(t, "an import from "+format, strings.Contains(stored[ledger], `"format":"`+format+`"`), true)
	}
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` .*\\|.*\\|$")
	table, _, _ := strings.Cut(string(testrig.Read(t, testrig.Repository("spec/storage.md"))), "\n## ")
	for _, row := range rows.FindAllStringSubmatch(table, -1) {
		count++
		if _, ok := stored[strings.Replace(strings.TrimSuffix(row[1], "/"), "SEAT", "alice", 1)]; !ok && !lacking[row[1]] {
			t.Errorf("no fixture has %s, which spec/storage.md lists%s", row[1], again)
		}
	}
	t.Logf("%d kinds", count)
}

// spellings returns how JSON spells the members of a struct, or the constants of a string type.
func spellings(t *testing.T, dir, name string) (texts []string) {
	for _, path := range glob(t, testrig.Repository(dir+"/*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		testrig.Must(t, err)
		for node := range ast.Preorder(file) {
			if value, ok := node.(*ast.ValueSpec); ok && len(value.Values) == 1 && value.Type != nil && types.ExprString(value.Type) == name {
				texts = append(texts, ":"+types.ExprString(value.Values[0]))
			} else if declared, ok := node.(*ast.TypeSpec); ok && declared.Name.Name == name {
				for node := range ast.Preorder(declared) {
					if field, ok := node.(*ast.Field); ok && field.Tag != nil {
						member, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
						texts = append(texts, `"`+member+`":`)
					}
				}
			}
		}
	}
	testrig.Equal(t, dir+" declares "+name, len(texts) > 0, true)
	return texts
}
