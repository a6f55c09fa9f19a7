package web

import (
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func knock(t *testing.T, d *door, method, host, target string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	request, w := httptest.NewRequestWithContext(t.Context(), method, target, nil), httptest.NewRecorder()
	request.Host = host
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	d.ServeHTTP(w, request)
	if csp := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
		t.Fatalf("%s has the policy %q", target, csp)
	}
	return w
}

func TestTheLinkLetsOneBrowserIn(t *testing.T) {
	const here = "127.0.0.1:7441"
	d := newDoor(newRig(t).handler, nil)
	testrig.Equal(t, "no cookie", knock(t, d, "GET", here, d.path).Code, http.StatusForbidden)
	testrig.Equal(t, "a wrong key", knock(t, d, "GET", here, "/enter?key=x").Code, http.StatusForbidden)
	testrig.Equal(t, "a preview", knock(t, d, "HEAD", here, d.entrance()).Code, http.StatusMethodNotAllowed)
	testrig.Equal(t, "another host", knock(t, d, "GET", "room.example", d.entrance()).Code, http.StatusMisdirectedRequest)

	entered := knock(t, d, "GET", here, d.entrance())
	cookie := sure(http.ParseSetCookie(entered.Header().Get("Set-Cookie")))
	if entered.Header().Get("Location") != d.path || cookie.Path != d.path || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("entering gave %v", entered.Header())
	}
	testrig.Equal(t, "the link again", knock(t, d, "GET", here, d.entrance()).Code, http.StatusForbidden)
	testrig.Equal(t, "the key as a cookie", knock(t, d, "GET", here, d.path, &http.Cookie{Name: cookieName, Value: d.key}).Code, http.StatusForbidden)
	for _, page := range []string{"", "room.css", "room.js", "icon.svg"} {
		testrig.Equal(t, page, knock(t, d, "GET", here, d.path+page, cookie).Code, http.StatusOK)
	}
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "OPTIONS"} {
		testrig.Equal(t, method, knock(t, d, method, here, d.path, cookie).Code, http.StatusMethodNotAllowed)
	}
	for host, status := range map[string]int{"localhost:9": 200, "[::1]:7441": 200, "room.example:7441": 421, "localhost.example": 421, "127.0.0.1.example": 421, "": 421} {
		testrig.Equal(t, host, knock(t, d, "GET", host, d.path+"room.css", cookie).Code, status)
	}
}

func TestWithTLSTheCertificateNamesTheHosts(t *testing.T) {
	certificate := &x509.Certificate{DNSNames: []string{"room.example"}}
	d := newDoor(http.NotFoundHandler(), certificate)
	testrig.Equal(t, "origin", origin(&net.TCPAddr{IP: net.IPv6zero, Port: 7441}, certificate), "https://room.example:7441")
	testrig.Equal(t, "another host", knock(t, d, "GET", "other.example", d.entrance()).Code, http.StatusMisdirectedRequest)
	testrig.Equal(t, "secure", sure(http.ParseSetCookie(knock(t, d, "GET", "room.example:7441", d.entrance()).Header().Get("Set-Cookie"))).Secure, true)
}

func TestRunListensOnLoopbackUnlessItHasTLS(t *testing.T) {
	r, enough := newRig(t), errors.New("enough")
	options := Options{Client: r.as(""), Ready: func(link string) error {
		testrig.Equal(t, link, strings.HasPrefix(link, "http://127.0.0.1:"), true)
		return enough
	}}
	testrig.Equal(t, "ready's error", errors.Is(Run(t.Context(), options), enough), true)
	options.Listen = ":0"
	testrig.Refused(t, Run(t.Context(), options), refusal.TLSRequired)
	r.options.Home = t.TempDir()
	testrig.Refused(t, Run(t.Context(), Options{Client: r.as("")}), refusal.NoOffice)
}
