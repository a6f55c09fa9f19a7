// Package chat calls an OpenAI-compatible endpoint. Each method makes one request: nothing is retried, and no redirect is followed.
package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/credential"
	"github.com/saipost/saipost/bench/lab/internal/fault"
)

const (
	maxURL   = 2048
	maxReply = 1 << 20
)

// Address is an endpoint's base URL. It holds no secret.
type Address struct{ url url.URL }

// ParseAddress also takes the URL of the completions route. An error never quotes what was typed, which may hold a secret.
func ParseAddress(typed string, withSecret bool) (Address, error) {
	u, err := url.Parse(strings.TrimSpace(typed))
	switch {
	case len(typed) > maxURL:
		return Address{}, fault.BadEndpoint.New("the endpoint is over %d bytes", maxURL)
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return Address{}, fault.BadEndpoint.New("the endpoint is no http:// or https:// URL")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return Address{}, fault.BadEndpoint.New("the endpoint has a login, a query or a fragment, which would be recorded with the results")
	case withSecret && u.Scheme == "http" && !isLoopback(u.Hostname()):
		return Address{}, fault.BadEndpoint.New("the secret would leave this machine unencrypted").WithHint("Use https://, or --no-secret.")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	return Address{url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: path}}, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func (a Address) String() string { return a.url.String() }

// Endpoint is where calls go.
type Endpoint struct {
	Address Address
	Secret  credential.Secret
	Timeout time.Duration // for each call
}

func (e Endpoint) do(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.Address.url.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return nil, fault.BadEndpoint.New("%v", err)
	}
	request.Header.Set("Content-Type", "application/json")
	if secret := e.Secret.Reveal(); secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	client := http.Client{Timeout: e.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, e.refused(response.StatusCode, reply)
	case err != nil:
		return nil, e.unreachable(err)
	case len(reply) > maxReply:
		return nil, fault.BadReply.New("the reply is over %d bytes", maxReply)
	}
	return reply, nil
}

func (e Endpoint) unreachable(err error) error {
	return fault.Unreachable.New("%.300s", e.Secret.Hide(err.Error()))
}

// ErrOtherLimit comes with the refusal of a model that wants its limit as max_completion_tokens.
var ErrOtherLimit = errors.New("the model takes no max_tokens")

var identifier = regexp.MustCompile(`^[a-z_]{1,40}$`)

// refused passes on no sentence of the endpoint's, as some quote part of the key.
func (e Endpoint) refused(status int, reply []byte) error {
	var said struct{ Error struct{ Code, Param string } }
	_ = json.Unmarshal(reply, &said) // the status is enough, if the body has another form
	why := strings.TrimSpace(fmt.Sprintf("the endpoint answered %d %s", status, http.StatusText(status)))
	for _, word := range []string{said.Error.Code, said.Error.Param} {
		if identifier.MatchString(word) {
			why += ", " + e.Secret.Hide(word)
		}
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fault.SecretRejected.New("%s", why)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fault.EndpointBusy.New("%s", why)
	case status/100 == 3:
		return fault.BadEndpoint.New("%s", why).WithHint("No redirect is followed. Give the URL that it leads to.")
	case status == http.StatusBadRequest && bytes.Contains(reply, []byte("max_completion_tokens")):
		return errors.Join(fault.CallRefused.New("%s", why), ErrOtherLimit)
	}
	return fault.CallRefused.New("%s", why)
}
