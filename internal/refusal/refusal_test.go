package refusal_test

import (
	"flag"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

var update = flag.Bool("update", false, "rewrite the table in docs/codes.md")

func TestTheManualListsEveryCode(t *testing.T) {
	const head = "| Code | HTTP | Usual hint |\n|---|---|---|\n"
	path := testrig.Repository("docs/codes.md")
	have := string(testrig.Read(t, path))
	want, _, _ := strings.Cut(have, head)
	want += head
	for _, code := range refusal.Codes() {
		want += fmt.Sprintf("| `%s` | %d | %s |\n", code, code.Status(), code.New("").Hint)
	}
	if *update {
		testrig.Write(t, path, []byte(want))
	} else if have != want {
		t.Fatal("docs/codes.md is out of date; run go test ./internal/refusal -update")
	}
}

func TestAFaultOfTheDiskIsWorthTryingAgain(t *testing.T) {
	for errno, want := range map[syscall.Errno]refusal.Code{syscall.ENOSPC: refusal.DiskFull, syscall.EIO: refusal.StorageFailed} {
		got := refusal.From(&fs.PathError{Op: "write", Path: "journal", Err: errno})
		testrig.Refused(t, got, want)
		testrig.Equal(t, "temporary", got.Code.Temporary(), true)
	}
}
