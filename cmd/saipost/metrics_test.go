package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/saipost/saipost/internal/testrig"
)

func scrape(t *testing.T, d *daemon, path string, prepare ...func(*http.Request)) (status int, body string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+testrig.Decode[struct{ Metrics string }](t, []byte(d.ready)).Metrics+path, nil)
	testrig.Must(t, err)
	for _, f := range prepare {
		f(request)
	}
	response, err := http.DefaultClient.Do(request)
	testrig.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testrig.Must(t, err)
	return response.StatusCode, string(text)
}

func TestPrometheusReadsTheMetricsAndHealthFollowsTheStore(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	d := mustStart(t, home, "--metrics", "127.0.0.1:0")
	sent := testrig.Decode[struct{ Deliveries []struct{ ID string } }](t, run(t, home, "send", "--as", "alice", "--to", "bob", "--topic", "zebra", "hello", "--json"))
	run(t, home, "trace", sent.Deliveries[0].ID)
	run(t, home, "remember", "--as", "alice", "The cache is cold")

	_, text := scrape(t, d, "/metrics")
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	testrig.Must(t, err)
	manual := string(testrig.Read(t, testrig.Repository("docs/monitoring.md")))
	for name, family := range families {
		testrig.Equal(t, name+" has help and is in the manual", family.GetHelp() != "" && strings.Contains(manual, "`"+name+"`"), true)
	}
	for _, want := range []string{
		`messages{seat="bob",state="unread"} 1`, `deliveries_total{status="ACCEPTED"} 1`, `ledger_entries 4`, `healthy{part="store"} 1`,
		`request_duration_seconds_bucket{route="GET /v1/messages/{id}",le="+Inf"} 1`,
	} {
		testrig.Equal(t, want, strings.Contains(text, "\nsaipost_"+want+"\n"), true)
	}
	testrig.Equal(t, "a topic or an id", strings.Contains(text, "zebra") || strings.Contains(text, "sha256"), false)
	status, _ := scrape(t, d, "/metrics", func(r *http.Request) { r.Host = "page.example:80" })
	testrig.Equal(t, "under another name", status, http.StatusForbidden)
	status, _ = scrape(t, d, "/v1/office")
	testrig.Equal(t, "the API", status, http.StatusNotFound)

	testrig.Equal(t, "health", fmt.Sprintln(scrape(t, d, "/healthz")), "200 {\"ok\":true}\n\n")
	testrig.Must(t, os.Truncate(filepath.Join(home, "mail", "index.jsonl"), 10))
	time.Sleep(time.Second) // how long an answer is reused
	status, text = scrape(t, d, "/healthz")
	if status != http.StatusServiceUnavailable || !strings.Contains(text, "JOURNAL_DAMAGED") || strings.Contains(text, home) {
		t.Errorf("with the journal cut: %d %s", status, text)
	}
	testrig.Equal(t, "the command fails", command(home, "health").Run() != nil, true)
	testrig.Must(t, d.stop())
}

func TestMetricsOffLoopbackNeedATokenAndTLS(t *testing.T) {
	t.Parallel()
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "token")
	const token = "0123456789abcdef"
	run(t, home, "init")
	testrig.Write(t, file, []byte(token+"\n"))
	for want, args := range map[string][]string{"USAGE": {"--metrics", ":0"}, "TLS_REQUIRED": {"--metrics", ":0", "--metrics-token-file", file}} {
		d, err := startDaemon(home, args...)
		if err == nil {
			d.kill()
		}
		testrig.Equal(t, want, strings.Contains(fmt.Sprint(err), want), true)
	}
	d := mustStart(t, home, "--metrics", "127.0.0.1:0", "--metrics-token-file", file)
	for given, want := range map[string]int{"": http.StatusForbidden, token + "0": http.StatusForbidden, token: http.StatusOK} {
		status, _ := scrape(t, d, "/metrics", func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+given) })
		testrig.Equal(t, "with the token "+given, status, want)
	}
}
