package surface

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

var update = flag.Bool("update", false, "add what is new to spec/surface.txt")

// facts is a set of lines, each of which some user may rely on.
type facts map[string]bool

func (f facts) add(format string, args ...any) {
	f[strings.TrimSpace(fmt.Sprintf(format, args...))] = true
}

func (f facts) sorted() string { return strings.Join(slices.Sorted(maps.Keys(f)), "\n") }

func (f facts) without(others facts) facts {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(fact string, _ bool) bool { return others[fact] })
	return rest
}

func TestThePublicSurfaceOnlyGrows(t *testing.T) {
	today, promised, path := facts{}, facts{}, testrig.Repository("spec/surface.txt")
	module := load(t)
	today.addCommands()
	today.addCodes()
	today.addAPI(t)
	today.addTools(t)
	names := promiseOf(t, module)
	names.checkNameable(t)
	today.addGoNames(names)
	today.addOutputs(t, module, names)
	for line := range strings.Lines(string(testrig.Read(t, path))) {
		promised.add("%s", line)
	}

	if added := today.without(promised); *update {
		maps.Copy(promised, added)
		testrig.Write(t, path, []byte(promised.sorted()+"\n"))
	} else if len(added) > 0 {
		t.Errorf("these are new; to promise them, run go test ./cmd/internal/surface -update\n%s", added.sorted())
	}
	if gone := promised.without(today); len(gone) > 0 {
		t.Errorf("these were promised, and are gone or changed; if no release has them, delete their lines from spec/surface.txt\n%s", gone.sorted())
	}
}
