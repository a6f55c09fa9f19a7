package client_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// exampleProgram returns Example as a main package, and what that must print.
func exampleProgram(t *testing.T) (source, output string) {
	source = string(testrig.Read(t, "example_test.go"))
	comment := regexp.MustCompile(`\t// Output:\n((?:\t// .*\n)+)`).FindStringSubmatch(source)
	source = strings.NewReplacer("package client_test", "package main", "func Example()", "func main()", comment[0], "").Replace(source)
	return source, strings.ReplaceAll(comment[1], "\t// ", "")
}

func TestManualShowsTheExample(t *testing.T) {
	source, output := exampleProgram(t)
	page := string(testrig.Read(t, testrig.Repository("docs/go.md")))
	for _, block := range []string{"```go\n" + source + "```\n", "```text\n" + output + "```\n"} {
		if !strings.Contains(page, block) {
			t.Errorf("docs/go.md lacks:\n%s", block)
		}
	}
}

// Only another module shows that the example needs nothing internal.
func TestExampleInAnotherModule(t *testing.T) {
	const module = "github.com/saipost/saipost"
	source, output := exampleProgram(t)
	root, dir := testrig.Repository("."), t.TempDir()
	// Our own requirements stand in for `go mod tidy`, which would need the network.
	mod := strings.Replace(string(testrig.Read(t, filepath.Join(root, "go.mod"))), "module "+module, "module example.com/hello", 1)
	testrig.Write(t, filepath.Join(dir, "go.mod"), fmt.Appendf(nil, "%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", mod, module, root))
	testrig.Write(t, filepath.Join(dir, "go.sum"), testrig.Read(t, filepath.Join(root, "go.sum")))
	testrig.Write(t, filepath.Join(dir, "main.go"), []byte(source))

	// These are a release's flags, so that the two share what they compile.
	cmd := exec.CommandContext(t.Context(), "go", "run", "-trimpath", "-buildvcs=false", ".")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOPROXY=off", "GOWORK=off", "XDG_STATE_HOME="+dir)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	got, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	testrig.Equal(t, "output", string(got), output)
}
