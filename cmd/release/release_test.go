package main

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/spf13/cobra"
)

// sample writes a release of a stand-in program, from source files with that date and mode.
func sample(t *testing.T, modified time.Time, mode fs.FileMode) (dir string, sums []byte) {
	text := &fstest.MapFile{Data: []byte("text\n"), ModTime: modified, Mode: mode}
	source := fstest.MapFS{
		"README.md": text, "ARCHITECTURE.md": text, "CHANGELOG.md": text,
		"docs/a.md": text, "docs/.a.swp": text, "spec/b.md": text,
	}
	r, err := gather(source, stamp{"v1.2.3-rc.1", undated})
	testrig.Must(t, err)
	out, err := newOutput(t.TempDir(), io.Discard)
	testrig.Must(t, err)
	for _, target := range []target{{"linux", "amd64"}, {"windows", "arm64"}} {
		packages, err := r.packages(target, []byte("odd"))
		testrig.Must(t, err)
		testrig.Must(t, out.add(packages...))
	}
	testrig.Must(t, out.finish())
	return out.dir, out.sums
}

// shows runs a tool in dir, and demands each text of its output.
func shows(t *testing.T, dir, line string, texts ...string) {
	t.Helper()
	words := strings.Fields(line)
	if _, err := exec.LookPath(words[0]); err != nil {
		testrig.Missing(t, words[0])
	}
	out, err := ask(t.Context(), dir, words[0], words[1:]...)
	testrig.Must(t, err)
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("%s does not show %q:\n%s", line, text, out)
		}
	}
}

func TestPackages(t *testing.T) {
	dir, sums := sample(t, time.Now(), 0o600)
	_, again := sample(t, undated, 0o777)
	testrig.Equal(t, "the second build's sums", string(again), string(sums))
	if _, err := newOutput(dir, io.Discard); err == nil {
		t.Error("a folder that holds a release was taken for another")
	}

	data := testrig.Read(t, filepath.Join(dir, "saipost_1.2.3-rc.1_windows_arm64.zip"))
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testrig.Must(t, err)
	packed := map[string]bool{
		"saipost.exe": true, "completions/saipost.ps1": true,
		"ARCHITECTURE.md": true, "docs/a.md": true, "docs/.a.swp": false,
	}
	for name, want := range packed {
		_, err := fs.ReadFile(archive, "saipost_1.2.3-rc.1_windows_arm64/"+name)
		testrig.Equal(t, name+" is in the zip", err == nil, want)
	}

	shows(t, dir, "sha256sum -c SHA256SUMS", "amd64.deb: OK", ".tar.gz: OK", ".zip: OK")
	shows(t, dir, "tar tzf saipost_1.2.3-rc.1_linux_amd64.tar.gz", "amd64/saipost\n", "/man/man1/saipost-seat-add.1", "/systemd/saipost.service")
	const deb = "saipost_1.2.3~rc.1_amd64.deb"
	shows(t, dir, "dpkg-deb --info "+deb, "Version: 1.2.3~rc.1\n", "postinst")
	shows(t, dir, "dpkg-deb --contents "+deb, "./usr/bin/saipost\n", "/man1/saipost.1.gz", "/system/saipost-sweep.timer", "/sysusers.d/saipost.conf", "/completions/saipost\n")
}

func TestTargets(t *testing.T) {
	got, err := parseTargets("windows/arm64,linux/amd64,linux/amd64")
	testrig.Must(t, err)
	testrig.Equal(t, "sorted, and each once", slices.Equal(got, []target{{"linux", "amd64"}, {"windows", "arm64"}}), true)
	for _, list := range []string{"", "linux", "plan9/amd64", "linux/amd64,"} {
		if _, err := parseTargets(list); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestStamp(t *testing.T) {
	for name, value := range map[string]string{"SOURCE_DATE_EPOCH": "", "GIT_COMMITTER_DATE": "2026-01-02T03:04:05Z", "GIT_CONFIG_GLOBAL": os.DevNull} {
		t.Setenv(name, value)
	}
	dir := t.TempDir()
	expect := func(given, prefix, suffix string, date time.Time) {
		t.Helper()
		s, err := findStamp(t.Context(), dir, given)
		testrig.Must(t, err)
		if !strings.HasPrefix(s.version, prefix) || !strings.HasSuffix(s.version, suffix) || !s.date.Equal(date) {
			t.Errorf("got %s of %s, want %s...%s of %s", s.version, s.date, prefix, suffix, date)
		}
	}
	const commit = "git -c user.name=test -c user.email=test@example.com commit --allow-empty -m test"
	committed := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	expect("", "v0.0.0-unversioned", "", undated)
	shows(t, dir, "git init")
	shows(t, dir, commit)
	expect("", "v0.0.0-20260102030405-", "", committed)
	shows(t, dir, "git tag v1.2.3")
	expect("", "v1.2.3", "v1.2.3", committed)
	shows(t, dir, commit)
	testrig.Write(t, filepath.Join(dir, "new"), nil)
	expect("", "v1.2.4-0.20260102030405-", "+dirty", committed)
	t.Setenv("SOURCE_DATE_EPOCH", "1700000000")
	expect("v2.0.0", "v2.0.0", "v2.0.0", time.Unix(1700000000, 0))
	for _, version := range []string{"1.2.3", "v1.2", "v1.2.3 -X a=b", "v1.2.3/.."} {
		if _, err := findStamp(t.Context(), dir, version); err == nil {
			t.Errorf("%q was accepted", version)
		}
	}
}

func TestHelpAsMarkdown(t *testing.T) {
	cmd := &cobra.Command{Long: "Set A_B_C to <x>, or `a_b`:\n  one  *\n  two  _\nDone."}
	asMarkdown(cmd)
	testrig.Equal(t, "text", cmd.Long, "Set A\\_B\\_C to \\<x>, or `a_b`:\n\n```\n  one  *\n  two  _\n```\n\nDone.")
}
