package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

func TestEvidenceIsTextOrTheProjectsOwnFiles(t *testing.T) {
	top := t.TempDir()
	root := filepath.Join(top, "project")
	for name, text := range map[string]string{
		"outside.log": "OUTSIDE", "project/top.log": "TOP", "project/sub/a.log": "A", "project/sub/my b.log": "B",
		"project/sub/Makefile": "M", "project/sub/empty.log": "", "project/.git/config": "GIT", "project/.env": "ENV",
		"project/office/config.toml": "OFFICE",
	} {
		testrig.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700))
		testrig.Write(t, filepath.Join(top, name), []byte(text))
	}
	t.Chdir(filepath.Join(root, "sub"))
	for link, target := range map[string]string{"out.log": "../../outside.log", "up": top, "git": "../.git", "in.log": "a.log"} {
		if os.Symlink(target, link) != nil {
			t.Skip("this user cannot make links")
		}
	}
	c, err := client.New(client.Options{Home: filepath.Join(root, "office")})
	testrig.Must(t, err)
	s := &server{client: c}

	for given, want := range map[string]string{
		"a.log": "A", " `./a.log`\n": "A", "@a.log": "A", "in.log": "A", "my b.log": "B", "Makefile": "M", "sub/a.log": "A",
		"top.log": "TOP", "../top.log": "TOP", "file://" + filepath.Join(root, "top.log"): "TOP",
		`["a.log","my b.log"]`: "A+B", "a.log\ntop.log\n": "A+TOP", "a.log, top.log": "A+TOP", "a.log top.log": "A+TOP",
		"[the log](a.log)": "A", "See `a.log`.": "A", "file: a.log": "A", "['a.log', 'top.log']": "A+TOP",
		"see above": "", "[run](https://ci.example/run.html)": "", "[ok]": "",
		"PASS": "", "12/12": "", "v1.2.3": "", "a.log:3: no such user": "", "FAIL\na.log": "", "ok, 3 passed": "",
		"https://ci.example/run.html": "", "/bin/sh: 1: make: not found": "", `["ok"]`: "",
	} {
		exhibits, took, err := s.evidenceOf(given)
		testrig.Must(t, err)
		var got []string
		for _, x := range exhibits {
			data, _ := x.Bytes()
			got = append(got, string(data))
		}
		testrig.Equal(t, "names the files of "+given, took != "", want != "")
		if want == "" {
			want = given
		}
		testrig.Equal(t, given, strings.Join(got, "+"), want)
	}

	const outside = "no file inside the project"
	for given, why := range map[string]string{
		"../../outside.log": outside, filepath.Join(top, "outside.log"): outside, "out.log": outside, "up/outside.log": outside,
		"a.log:1-3": outside, "a.log#L3-L9": outside, "$HOME/notes": outside, "see gone.log": outside,
		"gone.log": outside, "logs/today": outside, "~/notes": outside, "a.log:12": outside, "a.log, gone.log": outside,
		"../.git/config": "hidden", "git/config": "hidden", ".env": "hidden", "../office/config.toml": "office's folder",
		"sub": "not a plain file", "empty.log": "empty", " ": "says nothing", "N/A": "says nothing",
	} {
		_, _, err := s.evidenceOf(given)
		if err == nil || !strings.Contains(refusal.From(err).Message, why) {
			t.Errorf("%q: got %v, want %s", given, err, why)
		}
	}
}
