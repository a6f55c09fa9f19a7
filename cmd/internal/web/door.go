package web

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

const (
	cookieName = "saipost_room"
	policy     = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	shutOut    = "This reading room is entered by the link that `saipost web` printed, which works once.\nRun the command again for a new one."
)

// door lets in the one browser that first follows its link.
type door struct {
	inside      http.Handler
	certificate *x509.Certificate // nil without TLS
	// path is where the pages are. A browser sends a host's cookies to all of its
	// ports, so only a path that nobody can guess keeps ours from other local servers.
	path         string
	key, session string
	used         atomic.Bool
}

func newDoor(room http.Handler, certificate *x509.Certificate) *door {
	path := "/" + strings.ToLower(rand.Text()[:16])
	return &door{inside: http.StripPrefix(path, room), certificate: certificate, path: path + "/", key: rand.Text(), session: rand.Text()}
}

func (d *door) entrance() string { return "/enter?key=" + d.key }

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// answersTo refuses a name that someone else's DNS could point here. Any port will do, as a tunnel changes it.
func (d *door) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() || d.certificate != nil && d.certificate.VerifyHostname(host) == nil
}

func (d *door) admitted(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if same(cookie.Value, d.session) {
			return true
		}
	}
	return false
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	switch {
	case !d.answersTo(r.Host):
		http.Error(w, "The reading room does not answer to that host name.", http.StatusMisdirectedRequest)
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "The reading room only reads.", http.StatusMethodNotAllowed)
	case r.URL.Path == "/enter" && same(r.URL.Query().Get("key"), d.key) && d.used.CompareAndSwap(false, true):
		// Lax, since the link may be followed from another site's terminal, and no request changes anything.
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: d.session, Path: d.path, HttpOnly: true, Secure: d.certificate != nil, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, d.path, http.StatusSeeOther)
	case d.admitted(r):
		d.inside.ServeHTTP(w, r)
	default:
		http.Error(w, shutOut, http.StatusForbidden)
	}
}
