package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const (
	progressEvery   = 100 * time.Millisecond
	progressTimeout = 10 * time.Second
)

// withProgress runs work. If the request asks for it, the progress of work goes out in interim
// answers, written aside so that a client which does not read holds up no lock.
func withProgress(w http.ResponseWriter, r *http.Request, work func(context.Context)) {
	if r.Header.Get(op.ProgressHeader) == "" || !r.ProtoAtLeast(1, 1) {
		work(r.Context())
		return
	}
	steps, told := make(chan progress.Step, 8), make(chan struct{})
	go func() {
		defer close(told)
		defer w.Header().Del(op.ProgressHeader)
		for step := range steps {
			text, _ := json.Marshal(step) // numbers and a string cannot fail
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(progressTimeout))
			w.Header().Set(op.ProgressHeader, string(text))
			w.WriteHeader(http.StatusProcessing)
		}
	}()
	defer func() { close(steps); <-told }()
	var doing string
	var last time.Time
	work(progress.Watch(r.Context(), func(step progress.Step) {
		if step.Doing == doing && time.Since(last) < progressEvery {
			return
		}
		select {
		case steps <- step:
			doing, last = step.Doing, time.Now()
		default:
		}
	}))
}
