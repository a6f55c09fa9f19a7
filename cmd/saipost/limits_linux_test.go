package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// The figures here are those of docs/limits.md, and not the code's constants, so that neither can move alone.

// limitedOffice has two seats, one message and one document. Its line fills in MAIL and KEY, and splits at spaces.
func limitedOffice(t *testing.T) (home string, line func(string) []string) {
	dir, err := os.MkdirTemp("", "saipost-") // short enough for a socket
	testrig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	home = filepath.Join(dir, "office")
	run(t, home, "init", "alice", "bob")
	run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	run(t, home, "doc", "put", "A.md", "--as", "bob", "--base", "0", "text")
	testrig.Write(t, filepath.Join(dir, "small"), []byte("a line\n"))
	known := strings.NewReplacer("MAIL", inbox(t, home)[0].ID.Short(), "KEY", fmt.Sprintf("%x", envelope.NewSigningKey(envelope.Secret{}).Public()))
	return home, func(line string) []string { return append(strings.Fields(known.Replace(line)), "--json") }
}

// skipIfLarge leaves to the long run what takes seconds to feed.
func skipIfLarge(t *testing.T, size int) {
	if size > 64*mib && !testrig.Long() {
		t.Skip("only with SAIPOST_TEST_LONG=1")
	}
}

func TestLimitsControl(t *testing.T) {
	home, line := limitedOffice(t)
	cmd := capped(t, home, baseMemory, line("import stratum /dev/stdin")...) // which may rightly hold 128 MiB, and a copy
	cmd.Stdin = endlessly("", "a")
	if out, _ := cmd.CombinedOutput(); !regexp.MustCompile(`out of memory|cannot allocate memory`).Match(out) {
		t.Fatalf("the memory cap does not bite:\n%.600s", out)
	}
}

// Each file is given one byte too long, as a pipe that never ends, and as 16 GiB.
func TestLimitsOfFiles(t *testing.T) {
	home, line := limitedOffice(t)
	huge := sparseFile(t, filepath.Join(t.TempDir(), "huge"))
	for _, c := range []struct {
		line  string
		limit int
		code  refusal.Code
		says  string
	}{
		{"send --as alice --to bob --file FILE", 256 * kib, refusal.PayloadOversize, ""},
		{"reply MAIL --as bob --file FILE", 256 * kib, refusal.PayloadOversize, ""},
		{"deliver FILE", 384 * kib, refusal.ContainerOversize, ""},
		{"envelope inspect FILE", 384 * kib, refusal.ContainerOversize, ""},
		{"record check FILE", 256 * kib, refusal.RecordOversize, ""},
		{"ledger claim --as bob --file FILE", 256 * kib, refusal.RecordOversize, ""},
		{"legacy check FILE", 32 * kib, refusal.LegacyPacketOversize, ""},
		{"dictionary --dictionary FILE", 256 * kib, refusal.DictionaryOversize, ""},
		{"seat import carol FILE", 64 * kib, refusal.BadKeyFile, "over 65536"},
		{"ledger verify small --key FILE", kib, refusal.BadKeyFile, ""},
		{"ledger verify --checkpoint FILE", 4 * kib, refusal.BadCheckpoint, ""},
		{"backup new.tar --with-keys --passphrase-file FILE", 8 * kib, refusal.BadPassphrase, "over 8192"},
		{"serve --metrics 127.0.0.1:0 --metrics-token-file FILE", kib, refusal.Usage, "1024"},
		{"serve --listen 127.0.0.1:0 --tls-cert FILE --tls-key small", 4 * mib, refusal.ListenFailed, "over 4194304"},
		{"web --tls-cert small --tls-key FILE", 4 * mib, refusal.ListenFailed, "over 4194304"},
		{"status --tls-ca FILE", 4 * mib, refusal.FileUnreadable, "over 4194304"},
		{"decision add --as bob --file FILE", 64 * kib, refusal.BadText, "65536"},
		{"remember --as bob --file FILE", 64 * kib, refusal.BadText, "65536"},
		{"recall --vector FILE", mib, refusal.BadQuery, "over 1048576"},
		{"doc put A.md --as bob --base 1 --file FILE", mib, refusal.BadText, ""},
		{"ledger evidence FILE --as bob", 64 * mib, refusal.ContentOversize, "64 MiB"},
		{"decision source FILE --as bob --segment 1:assistant_proposal", 64 * mib, refusal.ContentOversize, "64 MiB"},
		{"ledger check-receipt FILE", 64 * mib, refusal.BadReceipt, "64 MiB"},
		{"ledger verify FILE", 128 * mib, refusal.LedgerBroken, ""},
		{"import stratum FILE", 128 * mib, refusal.ContentOversize, "over 134217728"},
		{"memory import FILE", 128 * mib, refusal.ContentOversize, "over 134217728"},
		{"import magpie FILE --key KEY", 128 * mib, refusal.ContentOversize, "128 MiB"},
		{"import magpie /dev/null --key KEY --closure FILE", 256 * mib, refusal.BadClosure, "over 268435456"},
		{"restore FILE --home new", 4 * kib, refusal.NotABackup, ""},
	} {
		t.Run(c.line, func(t *testing.T) {
			skipIfLarge(t, c.limit)
			try := func(path string, stdin io.Reader) {
				t.Helper()
				cmd := capped(t, home, baseMemory+4*c.limit, line(strings.Replace(c.line, "FILE", path, 1))...)
				cmd.Stdin = stdin
				demandRefusal(t, cmd, c.code, c.says)
			}
			try("/dev/stdin", io.LimitReader(endlessly("", "a"), int64(c.limit)+1))
			pipe := endlessly("", "a")
			try("/dev/stdin", pipe)
			pipe.stoppedBy(t, c.limit+min(c.limit, mib)+2*readAhead) // a document may come with its header and CRLF
			try(huge, nil)
		})
	}
}

// A host keeps these pipes open. A hook is given an event that never ends.
// The server reads on to the next line, so it is given one that is longer than all its memory.
func TestLimitsOfHosts(t *testing.T) {
	home, _ := limitedOffice(t)
	for _, message := range [][2]string{{`{"a":"`, "a"}, {"", "["}} {
		event := endlessly(message[0], message[1])
		hook := capped(t, home, baseMemory+4*64*mib, "hook", "--as", "bob", "--wake")
		hook.Env = append(hook.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ID=1")
		hook.Stdin = event
		demandRefusal(t, hook, refusal.Usage, "64 MiB")
		event.stoppedBy(t, 64*mib+readAhead)

		const memory = baseMemory + 4*8*mib
		server := capped(t, home, memory, "mcp", "--as", "bob")
		server.Stdin = io.MultiReader(io.LimitReader(endlessly(message[0], message[1]), memory), strings.NewReader("\n"))
		out, err := server.CombinedOutput()
		if err != nil || !bytes.Contains(out, []byte("8 MiB")) {
			t.Fatalf("want the limit named and a clean end, got %v:\n%.600s", err, out)
		}
	}
}

// Each count or length is one past its limit, or the input is small and would be large once decoded.
func TestLimitsOfCountsAndShapes(t *testing.T) {
	home, line := limitedOffice(t)
	letters := func(n int) string { return strings.Repeat("a", n) }
	deep, empties := strings.Repeat("[", 60*kib), strings.Repeat("{},", 4*mib)+"{}"
	var evidence, raises string
	for i := range 257 {
		evidence += fmt.Sprintf(" --evidence sha256:%064x", i+1)
	}
	for i := range 1001 {
		raises += fmt.Sprintf(" --raise %08x=OPEN_R3", i)
	}
	var seeds, artifacts []string
	for i := range 1025 {
		seeds, artifacts = append(seeds, fmt.Sprintf(`"%064x"`, i)), append(artifacts, fmt.Sprintf(`{"algorithm":"sha256","digest":"%064x","text":""}`, i))
	}
	const closure = "import magpie /dev/null --key KEY --closure -"
	for _, c := range []struct {
		name, line, stdin string
		code              refusal.Code
		says              string
	}{
		{"seat name", "seat add " + letters(65), "", refusal.BadSeat, ""},
		{"space name", "ledger log --space " + letters(65), "", refusal.BadName, ""},
		{"topic", "send --as alice --to bob x --topic " + letters(257), "", refusal.BadTopic, ""},
		{"recipients", "send --as alice x --to " + numbered(257, "s#", ","), "", refusal.Usage, "256"},
		{"idempotency key", "send --as alice --to bob x --key " + letters(257), "", refusal.BadIdempotencyKey, "256"},
		{"TTL", "send --as alice --to bob x --ttl 100000d", "", refusal.BadTTL, ""},
		{"keep", "keep MAIL --as bob --for 366d", "", refusal.BadTime, "365d"},
		{"year", "sweep --dry-run --at 9999-12-31T23:59-05", "", refusal.BadTime, "9999"},
		{"page of mail", "scan --as bob --limit 10001", "", refusal.BadBudget, "10000"},
		{"raises", "scan --as bob" + raises, "", refusal.RequestTooBig, "1000"},
		{"query string", "scan --as bob --cursor " + letters(120*kib), "", refusal.RequestTooBig, "122880"},
		{"interest rules", "interest add ignore --as bob --topic " + numbered(1001, "t#", ","), "", refusal.TooManyRules, "1000"},
		{"triage list", "scan --as bob --subject " + numbered(4097, "s#", ","), "", refusal.BadInterest, "4096"},
		{"triage entry", "scan --as bob --subject " + letters(1025), "", refusal.BadInterest, "1024"},
		{"audit reason", "audit MAIL --reason " + letters(1001), "", refusal.BadAuditReason, "1000"},
		{"keys of a seat", "seat import carol -", `{"ed25519_seeds":[` + strings.Join(seeds[:65], ",") + "]}", refusal.TooManyKeys, "64"},
		{"passphrase", "backup new.tar --with-keys --passphrase-file -", letters(1025), refusal.BadPassphrase, "1024"},
		{"envelope header", "envelope inspect -", "SENV2\n" + numbered(5, "A:"+letters(1000), "\n") + "\n\nCIPHERTEXT:AAAA\n", refusal.HeaderOversize, ""},
		{"account's text", "legacy write --as bob --subject s --scope s --failed f --misleading m --watch w --evidence small --worked " + letters(4097), "", refusal.LegacyFieldOversize, ""},
		{"a claim's evidence", "ledger claim --as bob x" + evidence, "", refusal.ContentOversize, "256"},
		{"a decision's evidence", "decision add --as bob x" + evidence, "", refusal.ContentOversize, "256"},
		{"reason", "ledger evidence small --as bob --reason " + letters(64*kib+1), "", refusal.BadReason, "65536"},
		{"entry", "ledger evidence small --as bob --scope " + letters(64*kib+1), "", refusal.BadEntry, "65536"},
		{"page of the log", "ledger log --limit 10001", "", refusal.BadBudget, "10000"},
		{"bundle", "ledger anchor --as bob -", letters(mib + 1), refusal.BadBundle, "1048576"},
		{"segments", "decision source - --as bob --segment " + numbered(501, "#:assistant_proposal", ","), strings.Repeat("a\n", 501), refusal.BadAuthorship, "500"},
		{"document name", "doc put --as bob --base 0 " + letters(201) + " x", "", refusal.BadDocumentName, "200"},
		{"query", "recall " + letters(64*kib+1), "", refusal.BadQuery, "64 KiB"},
		{"hits", "recall a --limit 1001", "", refusal.BadBudget, "1000"},
		{"vector", "recall --vector -", "[" + numbered(4097, "#", ",") + "]", refusal.BadQuery, "4096"},
		{"Stratum event", "import stratum -", `{"id":"` + letters(256*kib) + `"}`, refusal.MalformedEvent, "256 KiB"},
		{"Stratum events", "import stratum - --dry-run", numbered(100_001, `{"id":"#","type":"decision","birth_status":"asserted"}`, "\n"), refusal.ContentOversize, "100000"},
		{"memories", "memory import -", strings.Repeat("{}\n", 100_001), refusal.ContentOversize, "100000"},
		{"artifacts", closure, `{"artifacts":[` + strings.Join(artifacts, ",") + "]}", refusal.BadClosure, "1024"},

		{"many empty memories", "memory import -", `{"items":[` + empties + "]}", refusal.ContentOversize, "100000"},
		{"much empty evidence", "import stratum -", `{"evidence":[` + empties + "]}", refusal.MalformedEvent, "256 KiB"},
		{"many empty inclusions", "ledger check-receipt -", `{"entries":[` + empties + "]}", refusal.BadReceipt, ""},
		{"deep card", "seat import carol -", deep, refusal.BadKeyFile, ""},
		{"deep dictionary", "dictionary --dictionary -", deep, refusal.DictionaryMalformed, ""},
		{"deep vector", "recall --vector -", deep, refusal.BadQuery, ""},
		{"deep bundle", "ledger anchor --as bob -", deep, refusal.BadBundle, ""},
		{"deep receipt", "ledger check-receipt -", deep, refusal.BadReceipt, ""},
		{"deep export", "ledger verify -", deep, refusal.LedgerBroken, ""},
		{"deep memories", "memory import -", deep, refusal.BadMemories, ""},
		{"deep Stratum log", "import stratum -", deep, refusal.MalformedEvent, ""},
		{"deep history", "import magpie - --key KEY", strings.Repeat("[", 8*mib), refusal.HistoryRejected, ""},
		{"deep closure", closure, strings.Repeat("[", 8*mib), refusal.BadClosure, ""},
		{"compressed backup", "restore /dev/stdin --home new", gzipBomb(t), refusal.NotABackup, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			cmd := capped(t, home, baseMemory+min(24*len(c.stdin), 128*mib), line(c.line)...)
			cmd.Stdin = strings.NewReader(c.stdin)
			demandRefusal(t, cmd, c.code, c.says)
		})
	}
}

// These files are found, not named. An empty text stands for 16 GiB of zeros.
func TestLimitsOfFilesInFolders(t *testing.T) {
	home, line := limitedOffice(t)
	const setup = " --as bob --project p --dry-run"
	for _, c := range []struct {
		path, text, line string
		code             refusal.Code
		says             string
	}{
		{"office/config.toml", strings.Repeat("#", 64*kib+1), "sweep", refusal.BadConfig, "over 65536"},
		{"office/config.toml", "", "sweep", refusal.BadConfig, "over 65536"},
		{"office/config.toml", "ttl=" + strings.Repeat("[", 60*kib), "sweep", refusal.BadConfig, ""},
		{"office/keys/carol.json", "", "scan --as carol", refusal.BadKeyFile, ""},
		{"p/A.md", "", "doc render A.md --dir p", refusal.FileUnreadable, "larger"},
		{"p/.mcp.json", "", "setup claude" + setup, refusal.BadSettings, "over 33554432"},
		{"p/.mcp.json", `{"a":[` + strings.Repeat("0,", 4*mib) + "0]}", "setup claude" + setup, refusal.BadSettings, "500000"},
		{"p/.mcp.json", strings.Repeat("[", mib), "setup claude" + setup, refusal.BadSettings, ""},
		{"p/.gemini/settings.json", strings.Repeat("[", 100_001), "setup gemini" + setup, refusal.BadSettings, "100000"},
		{"p/.codex/config.toml", "a=[" + strings.Repeat("0,", 4*mib) + "]", "setup codex" + setup, refusal.BadSettings, "100000"},
		{"p/.codex/config.toml", "[" + strings.Repeat("a.", 20_000) + "a]\n" + numbered(2000, "k#=1", "\n"), "setup codex" + setup, refusal.BadSettings, "32 parts"},
		{"p/index.jsonl", "", "import saimail p", refusal.IndexCorrupt, "too long"},
		{"p/quarantine/a/reason.json", "", "import saimail p", refusal.FileUnreadable, ""},
	} {
		t.Run(c.path, func(t *testing.T) {
			path, project := filepath.Join(filepath.Dir(home), c.path), filepath.Join(filepath.Dir(home), "p")
			testrig.Must(t, os.MkdirAll(filepath.Join(project, "inbox"), 0o700))
			sparseFile(t, path)
			if c.text != "" {
				testrig.Write(t, path, []byte(c.text))
			}
			defer func() { testrig.Must(t, errors.Join(os.Remove(path), os.RemoveAll(project))) }()
			demandRefusal(t, capped(t, home, baseMemory+4*32*mib, line(c.line)...), c.code, c.says)
		})
	}
}

// One daemon takes every request, and must still serve and then stop cleanly.
func TestLimitsOfRequests(t *testing.T) {
	home, _ := limitedOffice(t)
	o := serveCapped(t, home, baseMemory+4*testrig.Scale(32*mib, 256*mib))
	refused := func(t *testing.T, path, headers string, body io.Reader, code refusal.Code) {
		t.Helper()
		if status, answer := o.post(t, path, headers, body); status != code.Status() || !bytes.Contains(answer, []byte(code)) {
			t.Fatalf("want %s, got %d %.300s", code, status, answer)
		}
	}
	for _, c := range []struct {
		path  string
		limit int
		code  refusal.Code
	}{
		{"/v1/challenges", 256 * kib, refusal.RequestTooBig},
		{"/v1/envelopes", 384 * kib, refusal.ContainerOversize},
		{"/v1/batches", 384 * kib, refusal.RequestTooBig},
		{"/v1/sends", 768 * kib, refusal.RequestTooBig},
		{"/v1/imports", 32 * mib, refusal.RequestTooBig},
		{"/v1/ledger/entries", 256 * mib, refusal.RequestTooBig},
	} {
		t.Run(c.path, func(t *testing.T) {
			skipIfLarge(t, c.limit)
			refused(t, c.path, "", io.LimitReader(endlessly("", " "), int64(c.limit)+1), c.code)
			body := endlessly("", " ")
			refused(t, c.path, "", body, c.code)
			body.stoppedBy(t, c.limit+2*readAhead)
		})
	}
	empties := func(list string, n int) io.Reader {
		return strings.NewReader(`{"` + list + `":[` + strings.Repeat("{},", n-1) + "{}]}")
	}
	refused(t, "/v1/ledger/entries", "", empties("entries", 100_001), refusal.BadEntry)
	refused(t, "/v1/ledger/entries", "", empties("entries", 300_001), refusal.RequestTooBig)
	refused(t, "/v1/imports", "", empties("messages", 4*mib), refusal.RequestTooBig)
	refused(t, "/v1/ledger/entries", "", strings.NewReader(strings.Repeat("[", 8*mib)), refusal.BadRequest)
	refused(t, "/v1/imports", "Content-Encoding: gzip\r\n", strings.NewReader(gzipBomb(t)), refusal.BadRequest)
	status, _ := o.post(t, "/v1/challenges", "A: "+strings.Repeat("a", 136*kib)+"\r\n", strings.NewReader("{}"))
	testrig.Equal(t, "the answer to long headers", status, http.StatusRequestHeaderFieldsTooLarge)
	run(t, home, "send", "--as", "alice", "--to", "bob", "still here")
}

func TestLimitsOfAnswers(t *testing.T) {
	skipIfLarge(t, 256*mib)
	home, line := limitedOffice(t)
	bomb := gzipBomb(t)
	office := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.Copy(w, endlessly(bomb, bomb[:len(bomb)/1024])) // until the command hangs up
	}))
	defer office.Close()
	demandRefusal(t, capped(t, home, baseMemory+4*256*mib, line("status --office "+office.URL)...), refusal.OfficeUnreachable, "")
}
