package server

import (
	"cmp"
	"crypto/subtle"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/connlimit"
	"github.com/saipost/saipost/postoffice/internal/metrics"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	minToken, maxToken = 16, 1024 // bytes
	scrapeWriteTimeout = 30 * time.Second
)

// monitorPort is where scrapers come. They cannot sign a challenge, so it is a port of its own, without the API.
type monitorPort struct {
	net.Listener
	token string // empty only on loopback
}

func listenForScrapers(options Options) (port monitorPort, err error) {
	if options.Metrics == "" {
		if options.MetricsTokenFile != "" {
			return port, refusal.Usage.New("a token is of use only with --metrics")
		}
		return port, nil
	}
	if options.MetricsTokenFile != "" {
		if port.token, err = readToken(options.MetricsTokenFile); err != nil {
			return port, err
		}
	} else if address, err := net.ResolveTCPAddr("tcp", options.Metrics); err == nil && !address.IP.IsLoopback() {
		return port, refusal.Usage.New("metrics name seats and show their traffic, and %s is not a loopback address", refusal.Quote(options.Metrics)).
			WithHint("Use 127.0.0.1:%d, or add --metrics-token-file, --tls-cert and --tls-key.", address.Port)
	}
	port.Listener, err = listenTCP(options.Metrics, maxScrapers, options)
	return port, err
}

func readToken(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", refusal.FileUnreadable.New("%v", err)
	}
	defer f.Close()
	text, err := textfile.Read(f, maxToken, refusal.Usage)
	token := strings.TrimSpace(string(text))
	if err != nil || len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", refusal.Usage.New("%s does not hold one word of %d to %d ASCII characters", path, minToken, maxToken).WithHint("Make one: openssl rand -hex 32 > %s", path)
	}
	return token, nil
}

// admits takes the token or, with none, a loopback Host: a web page that has had its own name pointed here sends that name.
func (p monitorPort) admits(r *http.Request) bool {
	if p.token != "" {
		return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+p.token)) == 1
	}
	host, _, _ := net.SplitHostPort(r.Host)
	return r.TLS != nil || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// monitor answers /metrics and /healthz.
func (d daemon) monitor(port monitorPort, served *api.API) http.Handler {
	started, mux := time.Now(), http.NewServeMux()
	var oneScrape sync.Mutex
	mux.Handle("GET /healthz", served.HealthHandler())
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if !port.admits(r) {
			http.Error(w, "give the daemon's metrics token as a bearer or, if it has none, a loopback address as the host", http.StatusForbidden)
			return
		}
		conn := connlimit.Of(r.Context())
		conn.Working()
		var page metrics.Page
		oneScrape.Lock()
		unlock := sync.OnceFunc(oneScrape.Unlock)
		defer unlock() // also after a panic
		status, errMail := d.office.Status(r.Context(), office.Operator())
		head, errLedger := d.office.Head(r.Context(), 0)
		unlock()
		health := served.Health(r.Context())
		page.Parts(health.Store, cmp.Or(errMail, health.Config), errLedger)
		page.Faults(health.Config != nil, health.Sweep != nil)
		if errMail == nil {
			page.Status(status)
		}
		if errLedger == nil {
			page.Ledger(head.Checkpoint.Size())
		}
		page.Requests(served.Requests)
		page.Process(started)
		conn.Answering(page.Len())
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(scrapeWriteTimeout))
		w.Header().Set("Content-Type", metrics.ContentType)
		_, _ = page.WriteTo(w) // the scraper is gone, and will ask again
	})
	return mux
}
