package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"syscall"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/local"
)

// reachLocal tries the daemon's socket, and if nothing answers there opens the office in this process.
func (l *Link) reachLocal(ctx context.Context, f func(Session) error) error {
	h := l.config.Home
	atSocket := f(l.socket)
	if !Unanswered(atSocket) {
		return atSocket
	}
	o, release, err := local.Open(h, l.config.Log, 0)
	switch {
	case err != nil && denied(atSocket) && (denied(err) || errors.Is(err, refusal.OfficeBusy) && h.HasSocket()):
		return refusal.SocketDenied.New("this process may not use the socket %s, as in a sandbox", h.Socket())
	case denied(err):
		return refusal.From(err).WithHint("%s", refusal.SocketDenied.New("").Hint)
	case err != nil:
		return err
	}
	defer func() {
		if err := release(); err != nil { // what was acknowledged is synced already
			l.config.Log.Warn("could not close the office cleanly", "error", err)
		}
	}()
	defer l.noticeDueSweep(ctx, o)
	handler := api.Handler(ctx, o, slog.New(slog.DiscardHandler))
	return f(Session{link: l, base: localBase, transport: inProcess{handler}})
}

// denied reports whether the system forbade something, which no waiting will change.
func denied(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) }

// inProcess answers requests by calling the handler that a daemon would.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := &recorder{header: http.Header{}}
	t.handler.ServeHTTP(w, r)
	return &http.Response{StatusCode: w.status, Header: w.header, Body: io.NopCloser(&w.Buffer)}, nil
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *recorder) Header() http.Header    { return w.header }
func (w *recorder) WriteHeader(status int) { w.status = status }
