package mcp

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/saipost/saipost/internal/testrig"
)

func ping(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }

func TestEveryLineIsAnsweredAndTheSessionGoesOn(t *testing.T) {
	fromHost, toServer := io.Pipe()
	fromServer, toHost := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- Serve(t.Context(), Options{Idle: true, In: fromHost, Out: toHost}) }()
	replies := bufio.NewReader(fromServer)
	const notice = `{"jsonrpc":"2.0","method":"notifications/unknown"}`
	long := strings.Repeat("x", maxMessage)
	for _, turn := range [][2]string{
		{"PAYLOAD in a log", `"id":null,"error":{"code":-32700`},
		{`{"jsonrpc":"2.0","id":1,`, `"id":null,"error":{"code":-32700`},
		{"\xff\x00", "-32700"},
		{"\n \r\n\ufeff" + ping("1") + "\r", `"id":1,"result"`},
		{`"PAYLOAD"`, `"id":null,"error":{"code":-32600`},
		{"null", "-32600"},
		{"[]", `{"jsonrpc":"2.0","id":null,"error":{"code":-32600`},
		{`{"jsonrpc":"PAYLOAD","id":"a","method":"ping"}`, `"id":"a","error":{"code":-32600`},
		{`{"jsonrpc":"2.0","id":2,"params":{"id":7,"text":"` + long + `"}}`, `"id":2,"error"`},
		{`{"params":{"id":7,"text":"` + long + long + `"},"jsonrpc":"2.0","id":3}`, `"id":3,"error"`},
		{`{"params":{"text":"` + long + `","id":7}}`, `"id":null,"error"`},
		{"[" + notice + "]\n[" + notice + ",5," + ping("4") + "]", `2.0"}},{"jsonrpc":"2.0","id":4,"result":{}}]`},
		{"[" + ping("5") + "," + ping("5") + "]", `in use"}},{"jsonrpc":"2.0","id":5,"result":{}}]`},
		{ping("5"), `"id":5,"result"`},
	} {
		_, err := io.WriteString(toServer, turn[0]+"\n")
		testrig.Must(t, err)
		got, err := replies.ReadString('\n')
		testrig.Must(t, err)
		if !strings.Contains(got, turn[1]) || strings.Contains(got, "PAYLOAD") {
			t.Errorf("%.60q: got %s, want %s", turn[0], got, turn[1])
		}
	}
	testrig.Must(t, toServer.Close())
	testrig.Must(t, <-served)
}

func TestACancelledCallIsNotAnsweredAndDoesNotAct(t *testing.T) {
	var written strings.Builder
	c := newConnection(nil, newOutput(&written))
	c.accept([]byte(ping("1")), false)
	c.accept([]byte(ping(`"1"`)), false)
	c.accept([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`), false)
	acted := ""
	for name, raw := range map[string]any{"cancelled": 1.0, "kept": "1"} {
		id, err := jsonrpc.MakeID(raw)
		testrig.Must(t, err)
		f := new(server).newFrame()
		c.out.once(f, func() { acted += name })
		testrig.Must(t, c.Write(context.Background(), &jsonrpc.Response{ID: id, Result: []byte(`"` + f.marker + `"`)}))
	}
	c.out.acting.Wait()
	testrig.Equal(t, "acted", acted, "kept")
	testrig.Equal(t, "answers", strings.Count(written.String(), "\n"), 1)
	testrig.Equal(t, "left over", len(c.out.pending)+len(c.calls), 0)
}
