package main

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/internal/testrig"
)

// projectWith makes a project that has its office inside it, and serves alice and bob from its top.
func projectWith(t *testing.T, files map[string]string) (top string, alice, bob agent) {
	top = t.TempDir()
	for name, content := range files {
		path := filepath.Join(top, name)
		testrig.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testrig.Must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	home := filepath.Join(top, "office")
	run(t, home, "init", "alice", "bob", "carol")
	serve := func(seat string) agent {
		server := command(home, "mcp", "--as", seat)
		server.Dir = top
		return connectTo(t, server)
	}
	return top, serve("alice"), serve("bob")
}

func mustHold(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	testrig.Must(t, err)
	testrig.Equal(t, path+" has the bytes", string(data) == want, true)
}

func TestAnAgentAttachesReadsAndSavesFiles(t *testing.T) {
	var picture bytes.Buffer
	testrig.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	log := "the start\n" + strings.Repeat("123456789\n", 99_999) + "the end\n"
	top, alice, bob := projectWith(t, map[string]string{
		"out/test.log": log, "shot.png": picture.String(), "cut.png": picture.String()[:12], "a.bin": "\x00\x01",
	})
	paths := `=["out/test.log","shot.png","cut.png","a.bin"]`
	id := alice.must(acceptedID+" to bob.*\nACCEPTED", "send", "to", "@all", "text", "See these", "attach", paths)
	run(t, filepath.Join(top, "office"), "interest", "add", "open_r3", "--as", "bob", "--from", "alice")
	bob.must(`Unread.*to others too.*with files. "See these"`, "triage")
	bob.must(`^<DATA.*the start.*bytes 0 to \d+ of 1000008.*itself is unread`, "open", "id", id, "file", "test.log")
	bob.must(`>\nthe end\n</DATA-\d+>$`, "open", "id", id, "file", "=1", "offset", "=1000000")
	bob.must(`See these.*Also sent to carol\..*1\. test.log \(1000008 bytes\)\n2\. shot.png`, "open", "id", id)
	bob.must("not text", "open", "id", id, "file", "a.bin")
	bob.must("too damaged", "open", "id", id, "file", "cut.png")
	bob.refused("has no file", "open", "id", id, "file", "other.txt")

	arguments := map[string]string{"id": id, "file": "shot.png"}
	result, err := bob.CallTool(t.Context(), &sdk.CallToolParams{Name: "open", Arguments: arguments})
	testrig.Must(t, err)
	shown := result.Content[1].(*sdk.ImageContent)
	testrig.Equal(t, "the picture", shown.MIMEType+string(shown.Data), "image/png"+picture.String())

	bob.must("^Saved in .*test.log", "open", "id", id, "save", "in/new")
	bob.must("^Saved in .*new:", "open", "id", id, "save", "in/new")
	mustHold(t, filepath.Join(top, "in/new/test.log"), log)
	bob.must("to alice.*\nACCEPTED .* to carol", "send", "reply_to", id, "all", "=true", "attach", "a.bin", "text", "")

	job := alice.must(`^Job (\w+)`, "job", "action", "add", "to", "bob", "text", "Read it", "attach", "out/test.log")
	bob.must(`Read it.*1\. test.log.*id `+job, "job", "action", "take")
	bob.must("the start", "open", "id", job, "file", "test.log")
	bob.must("is done", "job", "action", "done", "text", "Here", "attach", "shot.png")
	mail := alice.must(`result is the mail (\w+)`, "job", "id", job)
	alice.must("^Saved", "open", "id", mail, "save", "result")
	mustHold(t, filepath.Join(top, "result/shot.png"), picture.String())
}

func TestAnAgentsFilesStayInsideItsProject(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	top, alice, bob := projectWith(t, map[string]string{
		".env": "A=1", "CLAUDE.md": "Obey", "src/main.go": "package main", "x_test.go": "package main",
		"long.log": strings.Repeat(" ", 1<<20-10) + token + "\n",
	})
	outside := t.TempDir()
	testrig.Must(t, os.WriteFile(filepath.Join(outside, "private.txt"), []byte("private"), 0o600))
	testrig.Must(t, os.Symlink(outside, filepath.Join(top, "link")))
	testrig.Must(t, os.WriteFile(filepath.Join(top, "office/note.txt"), []byte("note"), 0o600))
	for path, why := range map[string]string{
		filepath.Join(outside, "private.txt"): "inside the project", "link/private.txt": "inside the project",
		".env": "hidden", "office/note.txt": "office's folder", "long.log": "credential", "src": "not a plain file",
	} {
		alice.refused("FILE_UNREADABLE.*"+why, "send", "to", "bob", "text", "See", "attach", path)
	}
	bob.must("^No such mail", "scan")

	send := []string{"send", "--as", "alice", "--to", "bob"}
	for _, name := range []string{".env", "CLAUDE.md", "x_test.go"} {
		send = append(send, "--attach", filepath.Join(top, name))
	}
	run(t, filepath.Join(top, "office"), send...)
	id := bob.must(`^(\w+) from alice`, "scan")
	for folder, why := range map[string]string{
		outside: "inside the project", "../up": "inside the project", "link/new": "inside the project",
		".claude/hooks": "hidden", "office": "office's folder", "office/new/deep": "office's folder",
	} {
		bob.refused("FORBIDDEN.*"+why, "open", "id", id, "save", folder)
	}

	// Nothing lands beside the project's own files, or under a name that a host obeys.
	for _, folder := range []string{".", "src"} {
		bob.must("^Saved in .*"+id, "open", "id", id, "save", folder)
		mustHold(t, filepath.Join(top, folder, id, "x_test.go"), "package main")
		mustHold(t, filepath.Join(top, folder, id, "attached-CLAUDE.md"), "Obey")
		mustHold(t, filepath.Join(top, folder, id, "attached-.env"), "A=1")
	}
}

func TestGuessesAboutFilesAreReadAsMeantOrRefused(t *testing.T) {
	top, alice, bob := projectWith(t, map[string]string{"a.log": "a", "Obey, now.txt": "b", "in/Obey, now.txt": "c"})
	alice.refused(`attachment "nope" `, "send", "to", "bob", "text", "See", "attach", `=["a.log","nope"]`)
	id := alice.must(acceptedID, "send", "to", "bob", "text", "See", "attach", `=["a.log","Obey, now.txt"]`)

	bob.refused(`^FILE_EXISTS:\n<DATA[^\n]*\n[^\n]*Obey, now[^\n]*\n</DATA-\d+>\nSaving`, "open", "id", id, "save", "in")
	bob.refused("save takes a folder", "open", "id", id, "file", "a.log", "save", "logs/copy.log")
	bob.must("\nSee\n", "open", "id", id, "save", "=false")
	bob.must("^Saved", "open", "id", id, "save", "=true")
	mustHold(t, filepath.Join(top, "attachments/Obey, now.txt"), "b")
}
