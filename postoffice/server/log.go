package server

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"
)

const (
	linesOfAKind = 10
	linesWindow  = 10 * time.Minute
)

// thinned keeps clients from deciding how fast the log grows. It passes linesOfAKind
// in each linesWindow, and the next line that passes says how many were left out.
type thinned struct {
	slog.Handler
	mu    *sync.Mutex
	kinds map[lineKind]lineCount // shared with the handlers that come from this one
}

type lineKind struct{ words, code string }

type lineCount struct {
	since time.Time
	lines int
}

// thin leaves a log alone if it is meant to have every request.
func thin(ctx context.Context, log *slog.Logger) *slog.Logger {
	if log.Enabled(ctx, slog.LevelDebug) {
		return log
	}
	return slog.New(thinned{log.Handler(), new(sync.Mutex), map[lineKind]lineCount{}})
}

func (h thinned) WithAttrs(attrs []slog.Attr) slog.Handler {
	return thinned{h.Handler.WithAttrs(attrs), h.mu, h.kinds}
}

func (h thinned) WithGroup(name string) slog.Handler {
	return thinned{h.Handler.WithGroup(name), h.mu, h.kinds}
}

func (h thinned) Handle(ctx context.Context, line slog.Record) error {
	nth, omitted := h.count(kindOf(line), line.Time)
	if nth > linesOfAKind {
		return nil
	}
	line = line.Clone()
	if omitted > 0 {
		line.AddAttrs(slog.Int("omitted_before", omitted))
	}
	if nth == linesOfAKind {
		line.AddAttrs(slog.Bool("omitting_more", true))
	}
	return h.Handler.Handle(ctx, line)
}

func (h thinned) count(kind lineKind, now time.Time) (nth, omitted int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	count := h.kinds[kind]
	if now.Sub(count.since) >= linesWindow {
		omitted, count = count.lines-linesOfAKind, lineCount{since: now}
	}
	count.lines++
	h.kinds[kind] = count
	return count.lines, omitted
}

func kindOf(line slog.Record) lineKind {
	kind := lineKind{words: line.Message}
	if address := strings.IndexAny(kind.words, "0123456789["); address >= 0 { // net/http puts the client's in its words
		kind.words = kind.words[:address]
	}
	line.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "code" {
			kind.code = attr.Value.String()
		}
		return true
	})
	return kind
}
