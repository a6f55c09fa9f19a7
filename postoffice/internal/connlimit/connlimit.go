// Package connlimit bounds the descriptors and memory that a listener's clients can
// hold. When there is too little for all, it cuts off whoever has kept the daemon
// waiting longest, so that slow clients cannot shut out prompt ones. It never
// cuts off a request that is being worked on.
package connlimit

import (
	"container/list"
	"net"
	"sync"
	"time"
)

const (
	// smallMessage is how much of a request or an answer needs no room.
	smallMessage = 8 << 10
	// largeRequest is the room for any headers and any envelope, which is the most that is read without a login.
	largeRequest = 512 << 10

	requestRoom = 128 * largeRequest
	uploadRoom  = 256 << 20
	answerRoom  = 64 << 20

	// firstWords is how long a connection may be silent before a newcomer can have its place.
	firstWords = 250 * time.Millisecond
	// A request that holds room is slow once it has taken grace, and a second more for each fairRate bytes that came.
	grace    = 2 * time.Second
	fairRate = 4 << 20
	// patience is how long a request waits for room.
	patience = 20 * time.Second
	// lookAgain is how soon those who wait see whether someone has become slow.
	lookAgain = 25 * time.Millisecond
	// writeTimeout also covers what net/http writes by itself, such as redirects.
	writeTimeout = 30 * time.Second
)

type listener struct {
	net.Listener
	most      int
	closed    chan struct{}
	closeOnce sync.Once

	mu                         sync.Mutex        // guards these, and the state of every Conn
	conns                      [states]list.List // of *Conn, by state, in the order in which they came to it
	requests, uploads, answers room
}

// Limit returns a listener that keeps at most this many connections open, and one that waits for a place.
// Its http.Server must use Attach and Follow.
func Limit(inner net.Listener, connections int) net.Listener {
	l := &listener{Listener: inner, most: connections, closed: make(chan struct{})}
	l.requests, l.uploads, l.answers = newRoom(&l.mu, requestRoom), newRoom(&l.mu, uploadRoom), newRoom(&l.mu, answerRoom)
	return l
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &Conn{Conn: inner, listener: l, gone: make(chan struct{})}
	for !l.admit(c) {
		select {
		case <-time.After(lookAgain):
		case <-l.closed:
			_ = inner.Close() // it was never heard
			return nil, net.ErrClosed
		}
	}
	return c, nil
}

func (l *listener) Close() error {
	l.closeOnce.Do(func() { close(l.closed) })
	return l.Listener.Close()
}

func (l *listener) admit(c *Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns[stalling].Len()+l.conns[working].Len()+l.conns[waiting].Len() >= l.most {
		idlest := l.idlest()
		if idlest == nil {
			return false
		}
		idlest.cut()
	}
	c.since, c.place = time.Now(), l.conns[stalling].PushBack(c)
	return true
}

// idlest spares those who wait for mail, unless they have over three quarters of the places.
func (l *listener) idlest() *Conn {
	if l.conns[waiting].Len() > l.most*3/4 {
		return l.longest(waiting)
	}
	if stalled := l.longest(stalling); stalled != nil && time.Since(stalled.since) >= firstWords {
		return stalled
	}
	return nil
}

func (l *listener) longest(in state) (c *Conn) {
	if first := l.conns[in].Front(); first != nil {
		c, _ = first.Value.(*Conn)
	}
	return c
}
