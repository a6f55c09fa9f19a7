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
func (l *Link) reachLocal(ctx context.Context, f func(Session) error) (err error) {
	open := l.hold.join() // while it has the lock, no daemon can start
	if open == nil {
		atSocket := f(l.socket)
		if !Unanswered(atSocket) {
			return atSocket
		}
		open, err = l.open(ctx)
		if err != nil {
			return l.explain(atSocket, err)
		}
	}
	keep := false
	defer func() { l.hold.leave(open, keep) }()
	err = f(open.session)
	l.noticeDueSweep(ctx, open.office)
	// A first login may ask for a passphrase, in the middle of a call. A fault may be one that opening again mends.
	keep = l.login.Load() != nil && (err == nil || refusal.From(err).Code.Status() < http.StatusInternalServerError)
	return err
}

// open takes the office's lock, or refuses at once. The caller leaves the office when it has done.
func (l *Link) open(ctx context.Context) (*openOffice, error) {
	log := l.config.Log
	o, release, err := local.Open(l.config.Home, log, 0)
	if err != nil {
		return nil, err
	}
	log.Debug("opened the office")
	handler := api.Handler(context.WithoutCancel(ctx), o, slog.New(slog.DiscardHandler))
	open := &openOffice{office: o, session: Session{link: l, base: localBase, transport: inProcess{handler}}}
	open.close = func() {
		if err := release(); err != nil { // what was acknowledged is synced already
			log.Warn("could not close the office cleanly", "error", err)
		}
	}
	l.hold.add(open)
	return open, nil
}

// explain says why neither the socket nor the files could be used.
func (l *Link) explain(atSocket, atFiles error) error {
	h := l.config.Home
	served := errors.Is(atFiles, refusal.OfficeBusy) && h.HasSocket()
	switch {
	case denied(atSocket) && (denied(atFiles) || served):
		return refusal.SocketDenied.New("this process may not use the socket %s, as in a sandbox", h.Socket())
	case denied(atFiles):
		return refusal.From(atFiles).WithHint("%s", refusal.SocketDenied.New("").Hint)
	}
	return atFiles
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
