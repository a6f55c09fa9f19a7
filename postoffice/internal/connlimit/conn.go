package connlimit

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

type state int

const (
	stalling state = iota // the next move is the client's: to send, or to read
	working
	waiting // for mail
	states
)

// Conn is a client's connection. A request that came by no limited listener has a nil one, which limits nothing.
type Conn struct {
	net.Conn
	listener    *listener
	gone        chan struct{}
	hasDeadline atomic.Bool // for writes

	isCut    bool
	state    state
	since    time.Time     // when it came to that state
	place    *list.Element // among those in that state
	received int64         // of this request
}

type connKey struct{}

// Attach is an http.Server's ConnContext.
func Attach(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, beneath(c))
}

// Follow is an http.Server's ConnState.
func Follow(conn net.Conn, now http.ConnState) {
	if now == http.StateIdle {
		c := beneath(conn)
		c.change(func() {
			c.become(stalling)
			c.received = 0
			c.release()
			c.listener.grant()
		})
	}
}

// Of returns the connection of a request's context.
func Of(ctx context.Context) *Conn {
	c, _ := ctx.Value(connKey{}).(*Conn)
	return c
}

func beneath(conn net.Conn) *Conn {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	c, _ := conn.(*Conn)
	return c
}

// Expect waits for room for a body of this size, and reports whether it came in time.
func (c *Conn) Expect(size int64) bool {
	return c == nil || size <= largeRequest || c.listener.uploads.take(c, min(size, uploadRoom))
}

// Working says that the request has arrived whole.
func (c *Conn) Working() { c.change(func() { c.become(working) }) }

// Waiting says that the request has arrived whole, and may now wait for mail.
func (c *Conn) Waiting() { c.change(func() { c.become(waiting) }) }

// Answering says that the client has this many bytes to read. They are in memory
// already and cannot wait for room, so the oldest unread answers give theirs up.
func (c *Conn) Answering(size int) {
	c.change(func() {
		c.become(stalling)
		if size > smallMessage {
			// However large they are, eight can be read at once.
			c.listener.answers.seize(c, min(int64(size), answerRoom/8), func(*Conn, time.Time) bool { return true })
		}
	})
}

func (c *Conn) become(next state) {
	conns := &c.listener.conns
	c.since = time.Now()
	if next == c.state {
		conns[next].MoveToBack(c.place)
		return
	}
	conns[c.state].Remove(c.place)
	c.state, c.place = next, conns[next].PushBack(c)
}

func (c *Conn) change(f func()) {
	if c == nil {
		return
	}
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	if !c.isCut {
		f()
	}
}

// Read holds a request back, once it proves large, until there is room for it.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	provedLarge := false
	c.change(func() {
		provedLarge = c.received <= smallMessage && c.received+int64(n) > smallMessage
		c.received += int64(n)
	})
	if provedLarge && !c.listener.requests.take(c, largeRequest) {
		_ = c.Close() // nothing was acknowledged
		return 0, os.ErrDeadlineExceeded
	}
	return n, err
}

// SetWriteDeadline spares the writes of an ordinary answer a timer of their own.
func (c *Conn) SetWriteDeadline(at time.Time) error {
	c.hasDeadline.Store(!at.IsZero())
	return c.Conn.SetWriteDeadline(at)
}

// SetDeadline replaces the deadline for writes too.
func (c *Conn) SetDeadline(at time.Time) error {
	return errors.Join(c.SetReadDeadline(at), c.SetWriteDeadline(at))
}

func (c *Conn) Write(p []byte) (int, error) {
	if !c.hasDeadline.Load() {
		defer time.AfterFunc(writeTimeout, func() { _ = c.Close() }).Stop()
	}
	return c.Conn.Write(p)
}

// CloseWrite lets net/http end an early answer so that a client which is still sending can read it.
func (c *Conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// Close gives up the connection's place and its room.
func (c *Conn) Close() error {
	c.change(func() {
		c.cut()
		c.listener.grant()
	})
	return nil
}

// slowSince does not count the daemon's own work against the client.
func (c *Conn) slowSince(start time.Time) bool {
	return c.state != working && min(time.Since(start), time.Since(c.since)) > grace+time.Duration(c.received/fairRate)*time.Second
}

func (c *Conn) cut() {
	c.isCut = true
	close(c.gone)
	c.listener.conns[c.state].Remove(c.place)
	c.release()
	_ = c.Conn.Close() // a socket's close has no failure to act on
}

func (c *Conn) release() {
	c.listener.requests.release(c)
	c.listener.uploads.release(c)
	c.listener.answers.release(c)
}

func (l *listener) grant() {
	l.requests.grant()
	l.uploads.grant()
}
