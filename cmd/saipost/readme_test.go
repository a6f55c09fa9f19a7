package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
)

var (
	readmeBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	// readmeSkipped is a line that runs these tests, or whose comment says that it does not end.
	readmeSkipped = regexp.MustCompile(`(?m)^(go test .*|.*#.*until Ctrl-C.*)$`)
)

// readmeGo stands in for the go command, as the program is built already.
const readmeGo = `go() {
	case "$1 $2" in
	"run ./cmd/saipost") shift 2; saipost "$@" ;;
	"install ./cmd/saipost") ;;
	*) echo "the README's test cannot run: go $*" >&2; return 1 ;;
	esac
}
`

// TestReadme runs the sh blocks in order, in one shell, as a new user in an empty home. Every line must succeed.
func TestReadme(t *testing.T) {
	var script string
	for _, block := range readmeBlock.FindAllStringSubmatch(string(testrig.Read(t, testrig.Repository("README.md"))), -1) {
		script += readmeSkipped.ReplaceAllString(block[1], "")
	}
	if !strings.Contains(script, "saipost") {
		t.Fatal("the README has no command to run")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-exc", readmeGo+script)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), time.Second
	cmd.Env = []string{"HOME=" + cmd.Dir, "PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"), "GORACE=" + noRacePause}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
