package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// baseMemory is what any command may map. One that reads up to a limit may map four times that more.
	// About 75 MiB of it is mapped by Go's runtime and libraries before a command starts, and hardly touched.
	baseMemory = 112 * mib
	// threadStack is the size of a thread's own stack. With cgo, each thread maps as much as the shell's limit allows,
	// which would make the cap depend on that limit and on how many threads a busy machine leads Go to start.
	threadStack = mib
	// readAhead is what a pipe or a socket, and the buffers behind it, take beyond what is used.
	readAhead = mib
)

// capped is a command whose heap and stacks cannot grow past a size, by RLIMIT_DATA. Go dies there.
func capped(t *testing.T, home string, memory int, args ...string) *exec.Cmd {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector maps more than any cap")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute) // only stops a hang
	t.Cleanup(cancel)
	limit := fmt.Sprintf(`ulimit -s %d && ulimit -d %d && exec "$0" "$@"`, threadStack/kib, memory/kib)
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", limit, program}, args...)...)
	cmd.Env, cmd.Dir = slices.Concat(command(home).Env, []string{"HOME=" + home, "GOMAXPROCS=2"}), filepath.Dir(home)
	return cmd
}

// endless gives its start, then one text for ever, and counts what was taken.
type endless struct {
	start, text string
	taken       atomic.Int64
}

func endlessly(start, text string) *endless {
	return &endless{start: start, text: strings.Repeat(text, 32*kib/len(text))}
}

func (e *endless) Read(p []byte) (n int, _ error) {
	if at := int(e.taken.Load()); at < len(e.start) {
		n = copy(p, e.start[at:])
	} else {
		n = copy(p, e.text[(at-len(e.start))%len(e.text):])
	}
	e.taken.Add(int64(n))
	return n, nil
}

func (e *endless) stoppedBy(t *testing.T, most int) {
	t.Helper()
	if taken := e.taken.Load(); taken > int64(most) {
		t.Fatalf("%d bytes were taken, and %d are enough to refuse", taken, most)
	}
}

// sparseFile puts 16 GiB of zeros, which take no room, at path.
func sparseFile(t *testing.T, path string) string {
	testrig.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testrig.Write(t, path, nil)
	testrig.Must(t, os.Truncate(path, 16<<30))
	return path
}

// numbered joins n texts, in each of which # is its number from 1.
func numbered(n int, text, between string) string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = strings.ReplaceAll(text, "#", strconv.Itoa(i+1))
	}
	return strings.Join(texts, between)
}

// gzipBomb is 1 GiB of spaces in about 1 MiB.
func gzipBomb(t *testing.T) string {
	var member strings.Builder
	w := gzip.NewWriter(&member)
	_, err := w.Write(bytes.Repeat([]byte(" "), mib))
	testrig.Must(t, errors.Join(err, w.Close()))
	return strings.Repeat(member.String(), 1024)
}

// demandRefusal runs a command, and demands that it ends by itself with the code and these words.
func demandRefusal(t *testing.T, cmd *exec.Cmd, code refusal.Code, says string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if status := cmd.ProcessState.ExitCode(); status < 0 || bytes.Contains(out, []byte("goroutine ")) || status == 0 && !slices.Contains(cmd.Args, "hook") ||
		!bytes.Contains(out, []byte(code)) || !bytes.Contains(out, []byte(says)) || len(out) > 4*kib {
		t.Fatalf("want %s and %q in a few lines, got %v:\n%.600s", code, says, err, out)
	}
}

// cappedOffice is a daemon under a memory cap, on its socket, with the operator's token.
type cappedOffice struct {
	home, token string
}

func serveCapped(t *testing.T, home string, memory int) cappedOffice {
	d := &daemon{Cmd: capped(t, home, memory, "serve", "--json")}
	d.Stderr = &d.log
	stdout, err := d.StdoutPipe()
	testrig.Must(t, cmp.Or(err, d.Start()))
	t.Cleanup(func() { testrig.Must(t, d.stop()) })
	_, err = bufio.NewReader(stdout).ReadString('\n')
	testrig.Must(t, err)

	o := cappedOffice{home: home}
	key, err := keys.In(disk.OS{}, filepath.Join(home, "keys")).Office()
	testrig.Must(t, err)
	_, answer := o.post(t, "/v1/challenges", "", strings.NewReader("{}"))
	challenge := testrig.Decode[struct{ Challenge string }](t, answer).Challenge
	_, answer = o.post(t, "/v1/logins", "", strings.NewReader(fmt.Sprintf(`{"challenge":%q,"ed25519_public":"%x","signature":%q}`,
		challenge, key.Public(), base64.StdEncoding.EncodeToString(key.Sign("SAIPOST-LOGIN-1", []byte(challenge))))))
	o.token = testrig.Decode[struct{ Token string }](t, answer).Token
	return o
}

// post reads the answer while it still writes, as the office does not wait for the end of what it refuses.
func (o cappedOffice) post(t *testing.T, path, headers string, body io.Reader) (status int, answer []byte) {
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", filepath.Join(o.home, "office.sock"))
	testrig.Must(t, err)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer func() { _ = conn.Close() }()
	testrig.Must(t, conn.SetDeadline(time.Now().Add(5*time.Minute))) // only stops a hang
	writing.Go(func() {
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n%s\r\n", path, o.token, headers)
		if _, err := io.Copy(httputil.NewChunkedWriter(conn), body); err == nil {
			fmt.Fprintf(conn, "0\r\n\r\n")
		}
	})
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testrig.Must(t, err)
	defer response.Body.Close()
	answer, _ = io.ReadAll(response.Body) // the socket may be reset after it
	return response.StatusCode, answer
}
