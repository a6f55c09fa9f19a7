// Package crash turns a bug's panic into a log line and the refusal INTERNAL_ERROR, so that it ends one piece of work
// and no other.
//
// The line goes to slog's default logger, where it is recovered, so no caller can lose it. It names functions and
// lines, and holds no value: Go's own trace prints arguments, and a panic may carry a payload or a key.
package crash

import (
	"fmt"
	"log/slog"
	"runtime"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// maxFrames is how much of a stack is logged, from the panic outwards.
const maxFrames = 64

// Guard returns what work does, or INTERNAL_ERROR if it panics.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Report(cause)
		}
	}()
	return work()
}

// Report logs what recover has returned, and gives the refusal for it. Call it from the deferred function,
// while the stack that panicked is still there. A panic with such a refusal passes it on, and is not logged again.
func Report(cause any) error {
	reported, ok := cause.(*refusal.Error)
	if ok && reported.Code == refusal.Internal {
		return reported
	}
	slog.Error("a bug caused a panic", "code", string(refusal.Internal), "cause", describe(cause), "stack", stack())
	return refusal.Internal.New("a bug stopped this work, and its stack was logged")
}

// describe gives only the runtime's own words, which hold types and indexes but no data.
func describe(cause any) string {
	if fault, ok := cause.(runtime.Error); ok {
		return fault.Error()
	}
	return fmt.Sprintf("a value of type %T", cause)
}

func stack() string {
	counters := make([]uintptr, maxFrames)
	count := runtime.Callers(3, counters) // past Callers, this and Report
	frames := runtime.CallersFrames(counters[:count])
	var lines []string
	for more := count > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		lines = append(lines, fmt.Sprintf("%s (%s:%d)", frame.Function, frame.File, frame.Line))
	}
	return strings.Join(lines, "\n")
}
