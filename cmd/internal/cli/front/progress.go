package front

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/text/inert"
	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 20
)

// Working runs work, and meanwhile keeps one line on standard error up to date:
// a bar once work gives progress.Report a total, and otherwise a spinner with the
// time taken. The line is gone when it returns, so work should print nothing.
// Under --json, or off a terminal, it only runs work.
func Working[T any](ctx context.Context, a *App, doing string, work func(context.Context) (T, error)) (T, error) {
	screen, ok := a.Stderr.(*os.File)
	if !ok || a.JSON || !term.IsTerminal(int(screen.Fd())) || os.Getenv("TERM") == "dumb" {
		return work(ctx)
	}
	line := &progressLine{screen: screen, doing: doing, start: time.Now()}
	line.show(progress.Step{})
	ticking, stop := context.WithCancel(ctx)
	var ticker sync.WaitGroup
	ticker.Go(func() { line.keepDrawing(ticking) })
	defer func() {
		stop()
		ticker.Wait()
		line.put("")
	}()
	return work(progress.Watch(ctx, line.show))
}

type progressLine struct {
	screen *os.File
	doing  string // for a step that names no stage
	start  time.Time

	mu    sync.Mutex
	step  progress.Step
	width int // of what is on the screen
}

// show draws a new stage at once, and leaves the rest to the next tick.
func (l *progressLine) show(step progress.Step) {
	if step.Doing == "" {
		step.Doing = l.doing
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	fresh := step.Doing != l.step.Doing || step.Total > 0 && l.step.Total == 0
	l.step = step
	if fresh {
		l.put(describeStep(step, time.Since(l.start)))
	}
}

func (l *progressLine) keepDrawing(ctx context.Context) {
	for tick := time.Tick(redrawEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			l.mu.Lock()
			l.put(describeStep(l.step, time.Since(l.start)))
			l.mu.Unlock()
		}
	}
}

// put replaces the line. It needs no escape codes, and stays short of the last column, where a line would wrap.
func (l *progressLine) put(text string) {
	letters := []rune(inert.Line(text))
	if columns, _, err := term.GetSize(int(l.screen.Fd())); err == nil && columns > 0 {
		letters, l.width = letters[:min(len(letters), columns-1)], min(l.width, columns-1)
	}
	keys.UnlessAsking(func() {
		fmt.Fprintf(l.screen, "\r%-*s\r", l.width, string(letters))
		l.width = len(letters)
	})
}

func describeStep(s progress.Step, taken time.Duration) string {
	amount := func(n int64) string {
		if s.Bytes {
			return Size(n)
		}
		return fmt.Sprint(n)
	}
	elapsed, spinner := taken.Truncate(time.Second), `|/-\`[taken/redrawEvery%4]
	switch {
	case s.Total > 0:
		part := min(1, max(0, float64(s.Done)/float64(s.Total)))
		return fmt.Sprintf("%s [%-*s] %3d%% %s/%s %v", s.Doing, barWidth, strings.Repeat("=", int(part*barWidth)), int(part*100), amount(s.Done), amount(s.Total), elapsed)
	case s.Done > 0:
		return fmt.Sprintf("%s %c %s %v", s.Doing, spinner, amount(s.Done), elapsed)
	}
	return fmt.Sprintf("%s %c %v", s.Doing, spinner, elapsed)
}

// Size gives a number of bytes roughly.
func Size(n int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if one := int64(1) << (30 - 10*i); n >= one {
			return fmt.Sprintf("%.1f %s", float64(n)/float64(one), unit)
		}
	}
	return fmt.Sprint(n, " B")
}
