package atrest

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// harm is one way to damage a file. It returns the new bytes, or nil to delete it.
type harm struct {
	name  string
	tries int
	do    func(data []byte, at int, random *rand.Rand) []byte
}

var harms = []harm{
	{"flip", testrig.Scale(1, 60), func(data []byte, at int, random *rand.Rand) []byte { data[at] ^= 1 << random.IntN(8); return data }},
	{"zero a sector", testrig.Scale(1, 30), func(data []byte, at int, _ *rand.Rand) []byte {
		clear(data[at&^511 : min(len(data), (at|511)+1)])
		return data
	}},
	{"truncate", testrig.Scale(1, 20), func(data []byte, at int, _ *rand.Rand) []byte { return data[:at] }},
	{"empty", 1, func([]byte, int, *rand.Rand) []byte { return []byte{} }},
	{"delete", 1, func([]byte, int, *rand.Rand) []byte { return nil }},
}

// trial is one harm to one file of a copy.
type trial struct {
	*office
	file          string
	before, after []byte
	flipped       bool
	indexed       bool // derived/ is there
}

func TestDamageAtRest(t *testing.T) {
	s, random := newSample(t), rand.New(rand.NewPCG(testrig.Seed(t), 0))
	root, trials := filepath.Join(s.dir, "office"), 0
	testrig.Must(t, fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, judge := testrig.Read(t, filepath.Join(root, file)), judgeOf(file)
		var marked []int // where a flip or a cut changes what the file says
		for at, b := range data {
			if b != 0 || strings.HasSuffix(file, "reserve") && at < 4096 {
				marked = append(marked, at)
			}
		}
		for n, h := range harms {
			for try := range min(h.tries, judge.mostTries, len(marked)) {
				for _, indexed := range []bool{true, false}[:judge.indexes] {
					if !testrig.Long() && judge.mostTries < 10 && random.IntN(len(harms)) != n {
						continue
					}
					at := marked[random.IntN(len(marked))]
					x := trial{file: file, before: data, after: h.do(bytes.Clone(data), at, random), flipped: h.name == "flip", indexed: indexed}
					daemon := (trials+try)%4 > 0
					trials++
					t.Run(fmt.Sprintf("%s/%s at %d/indexed=%t,daemon=%t", file, h.name, at, indexed, daemon), func(t *testing.T) {
						x.office = s.copy(t)
						if x.lay(); daemon {
							x.serve()
						}
						judge.judge(x)
					})
				}
			}
		}
		return nil
	}))
	t.Logf("%d trials", trials)
}

func (x trial) lay() {
	if !x.indexed {
		testrig.Must(x, os.RemoveAll(x.path("derived")))
	}
	if x.after == nil {
		testrig.Must(x, os.Remove(x.path(x.file)))
	} else {
		testrig.Write(x, x.path(x.file), x.after)
	}
}

type judge struct {
	judge     func(trial)
	mostTries int
	indexes   int // 2 to try also without derived/
}

func judgeOf(file string) judge {
	switch {
	case strings.HasSuffix(file, ".jsonl"):
		return judge{trial.journalIsSalvaged, 100, 2}
	case strings.HasSuffix(file, ".mirror"):
		return judge{trial.mirrorIsMended, 100, 1}
	case strings.HasSuffix(file, ".bag"):
		return judge{trial.bodiesAreNamed, 100, 1}
	case strings.HasPrefix(file, "derived/"):
		return judge{trial.nothingChanges, 100, 1}
	case strings.HasPrefix(file, "quarantine/"):
		return judge{trial.entryIsSetAside, 3, 1}
	case strings.HasPrefix(file, "keys/"), file == "FORMAT":
		return judge{trial.nothingIsMisread, 3, 1}
	}
	return judge{trial.nothingChanges, 3, 1}
}

func (x trial) check() postoffice.CheckReport {
	x.Helper()
	report, err := x.as("").Check(x.Context(), false)
	testrig.Must(x, err)
	return report
}

func (x trial) mustBeSound() postoffice.CheckReport {
	x.Helper()
	report := x.check()
	testrig.Equal(x, "problems", fmt.Sprint(report.Problems), "[]")
	return report
}

func (x trial) mustBeAsBefore() {
	x.Helper()
	now, _ := x.observe()
	for _, name := range now.changed(x.facts) {
		x.Fatalf("%s was %q, and is %q", name, x.facts[name], now[name])
	}
}

func (x trial) nothingChanges() {
	x.mustBeAsBefore()
	x.send(client.Letter{Payload: []byte("more")})
	x.sweep()
	testrig.Equal(x, "known damage", len(x.mustBeSound().Known), 0)
}

func (x trial) mirrorIsMended() {
	x.nothingChanges()
	journal := strings.TrimSuffix(x.path(x.file), ".mirror") + ".jsonl"
	testrig.Equal(x, "it is the journal again", bytes.Equal(testrig.Read(x, x.path(x.file)), testrig.Read(x, journal)), true)
}

// nothingIsMisread allows a refusal, but no other answer.
func (x trial) nothingIsMisread() {
	now, _ := x.observe()
	for _, name := range now.changed(x.facts) {
		if now[name] != "" && !strings.HasPrefix(now[name], refusedAs) && name != "legacy" { // which lists what it cannot open apart
			x.Fatalf("%s was %q, and is %q", name, x.facts[name], now[name])
		}
	}
}

func (x trial) mustHaveSetAside(remains []byte) {
	x.Helper()
	if len(remains) > 0 && len(testrig.FilesHolding(x, x.path("damaged"), remains)) == 0 {
		x.Fatal("damaged/ lacks the damaged bytes")
	}
}

func (x trial) entryIsSetAside() {
	x.mustBeAsBefore()
	damaged := !x.check().OK
	if _, held, _ := bytes.Cut(x.before, []byte("\n")); x.after != nil && !bytes.HasSuffix(x.after, held) && !damaged {
		x.Fatal("the check missed it")
	}
	x.done(x.as("").Repair(x.Context()))
	if testrig.Equal(x, "known", len(x.mustBeSound().Known) == 1, damaged); damaged {
		x.mustHaveSetAside(x.after)
	}
}

func names(problems []postoffice.Problem, fact string) bool {
	return slices.ContainsFunc(problems, func(p postoffice.Problem) bool { return strings.HasSuffix(fact, p.ID.String()) })
}

func (x trial) bodiesAreNamed() {
	now, _ := x.observe()
	found := x.check().Problems
	testrig.Equal(x, "the check finds it", len(found) > 0, true)
	for _, name := range now.changed(x.facts) {
		switch {
		case name == "legacy", name == "recall":
		case !strings.HasPrefix(now[name], refusedAs):
			x.Fatalf("%s was %q, and is %q", name, x.facts[name], now[name])
		case strings.HasPrefix(name, "payload") && !names(found, name):
			x.Fatalf("%s is %s, and is not among %v", name, now[name], found)
		}
	}
	for _, p := range found {
		payload := "payload of " + p.ID.String()
		if _, live := x.sealed[p.ID]; live && now[payload] == x.facts[payload] ||
			!live && p.Code != refusal.LegacyEntryCorrupt && !slices.Contains(x.entries, p.ID) {
			x.Fatalf("%v names nothing that is damaged", p)
		}
	}
	x.done(x.as("").Repair(x.Context()))
	testrig.Equal(x, "known damage", len(x.mustBeSound().Known), len(found))
	if x.flipped {
		kept, err := filepath.Glob(x.path("damaged/[0-9a-f]*[0-9a-f]"))
		testrig.Must(x, err)
		remains := testrig.Read(x, kept[0])
		testrig.Equal(x, "what was set aside is the damaged body", bytes.Contains(x.after, remains) && !bytes.Contains(x.before, remains), true)
	}
	for _, container := range x.sealed {
		x.deliver(container)
	}
	x.sweep()
	now, _ = x.observe()
	for _, name := range now.changed(x.facts) {
		if strings.HasPrefix(name, "payload") {
			x.Fatalf("after it was delivered again, %s is %s", name, now[name])
		}
	}
	for _, known := range x.mustBeSound().Known {
		testrig.Equal(x, "healed mail is still known as damaged", known.Code == refusal.BundleInvalid, false)
	}
}

func (x trial) journalIsSalvaged() {
	ctx, mail := x.Context(), strings.HasPrefix(x.file, "mail/")
	now, warned := x.observe()
	if changed := now.changed(x.facts); len(changed) > 0 && (x.flipped || !warned) {
		x.Fatalf("warned=%t, and %s was %q, and is %q", warned, changed[0], x.facts[changed[0]], now[changed[0]])
	}
	found := x.check().Problems
	stored, _ := os.ReadFile(x.path(x.file))
	if mail && bytes.Equal(stored, x.before) && len(found) == 0 {
		return // only the last closing line was spoilt, which the mark gives back
	}
	testrig.Equal(x, "the check finds it", len(found) > 0, true)
	testrig.Equal(x, "the file is untouched", bytes.Equal(stored, x.after), true)
	_, err := os.Stat(x.path(filepath.Join(filepath.Dir(x.file), "torn")))
	testrig.Equal(x, "it was taken for a torn tail", err == nil, false)

	x.done(x.as("").Repair(ctx))
	x.mustHaveSetAside(x.after)
	if x.flipped {
		testrig.Equal(x, "the journal is as it was", bytes.Equal(testrig.Read(x, x.path(x.file)), x.before), true)
	}
	for _, seat := range seats {
		x.addSeat(seat)
	}
	x.done(x.as("").AcceptCheckpoint(ctx))
	x.sweep()
	x.mustHaveKeptTheRest(found, mail)
	x.send(client.Letter{Payload: []byte("more")})
	x.done(x.as("carol").Ledger("").Remember(ctx, client.Memory{Text: "there was a repair"}))
	report, err := x.as("").Repair(ctx) // a lost line may have taken the place of a body with it
	testrig.Must(x, err)
	testrig.Equal(x, "problems", fmt.Sprint(report.Problems), "[]")
	testrig.Equal(x, "the damage is known", len(x.mustBeSound().Known) > 0, true)
}

// mustHaveKeptTheRest demands every live message, and every entry whose line is whole and that was not named.
func (x trial) mustHaveKeptTheRest(found []postoffice.Problem, mail bool) {
	now, warned := x.observe()
	testrig.Equal(x, "warned after the repair", warned, false)
	lines := bytes.SplitAfter(x.before, []byte("\n"))
	lost := len(slices.DeleteFunc(lines, func(line []byte) bool { return bytes.Contains(x.after, append([]byte("\n"), line...)) }))
	for _, name := range now.changed(x.facts) {
		gone := now[name] == refusedAs+string(refusal.UnknownEntry)
		switch {
		case strings.HasPrefix(name, "payload"), x.flipped, mail == (strings.HasPrefix(name, "entry") || name == "recall"):
			x.Fatalf("%s was %q, and is %q", name, x.facts[name], now[name])
		case gone && !names(found, name):
			if lost--; lost < 0 {
				x.Fatalf("more entries are gone than lines were damaged, and %s is not among %v", name, found)
			}
		}
	}
}
