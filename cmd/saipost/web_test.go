package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// enterRoom starts cmd, follows the link that it prints, and demands that it then stops cleanly.
func enterRoom(t *testing.T, cmd *exec.Cmd) (office, page string) {
	stdout, err := cmd.StdoutPipe()
	testrig.Must(t, err)
	testrig.Must(t, cmd.Start())
	defer func() {
		testrig.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		testrig.Must(t, cmd.Wait())
	}()
	line, err := bufio.NewReader(stdout).ReadBytes('\n')
	testrig.Must(t, err)
	ready := testrig.Decode[struct{ URL, Office string }](t, line)
	jar, err := cookiejar.New(nil)
	testrig.Must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, ready.URL, nil)
	testrig.Must(t, err)
	response, err := (&http.Client{Jar: jar}).Do(request)
	testrig.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testrig.Must(t, err)
	return ready.Office, string(body)
}

func TestTheWebDemoLeavesAnOfficeThatASeatCanRead(t *testing.T) {
	demo := command(t.TempDir(), "demo", "--web", "--json")
	demo.Env = append(demo.Env, "TMPDIR="+t.TempDir())
	office, page := enterRoom(t, demo)
	testrig.Equal(t, "the operator sees the quarantine", strings.Contains(page, "<b>2</b> quarantined"), true)
	_, page = enterRoom(t, command(office, "web", "--as", "builder", "--json"))
	testrig.Equal(t, "a seat sees its mail, and no quarantine", strings.Contains(page, "retry-queue") && !strings.Contains(page, "quarantine"), true)
}
