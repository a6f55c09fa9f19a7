package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessage has room for the largest document, however much of it JSON escapes.
const maxMessage = 8 << 20

// connection carries one JSON-RPC message, or one batch, on each line. It stands in for the
// SDK's own, which ends the session at a line that it cannot read, and answers cancelled calls.
type connection struct {
	in  io.Reader
	out *output

	incoming chan jsonrpc.Message
	readErr  error // set before incoming is closed

	mu    sync.Mutex
	calls map[jsonrpc.ID]*call // not yet answered
}

type call struct {
	reply     *reply
	cancelled bool
}

// reply gathers the answers to one line.
type reply struct {
	isBatch bool
	waiting int
	answers [][]byte
}

func newConnection(in io.Reader, out *output) *connection {
	return &connection{in: in, out: out, incoming: make(chan jsonrpc.Message), calls: map[jsonrpc.ID]*call{}}
}

func (c *connection) Connect(context.Context) (sdk.Connection, error) {
	go func() {
		c.readErr = c.readLines()
		close(c.incoming)
	}()
	return c, nil
}

func (c *connection) SessionID() string { return "" }
func (c *connection) Close() error      { return c.out.Close() }

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		return message, nil
	case <-c.out.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *connection) readLines() error {
	lines := bufio.NewReader(c.in)
	for {
		line, oversize, ended := readLine(lines)
		messages, finished := c.accept(line, oversize)
		err := c.send(finished)
		if err != nil {
			return err
		}
		for _, message := range messages {
			select {
			case c.incoming <- message:
			case <-c.out.closed:
				return io.EOF
			}
		}
		if ended != nil {
			return ended
		}
	}
}

// readLine keeps only the two ends of a line that is over maxMessage.
func readLine(r *bufio.Reader) (line []byte, oversize bool, err error) {
	const end = 256
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxMessage {
			line, oversize = slices.Delete(line, end, len(line)-end), true
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), oversize, err
		}
	}
}

// accept returns the messages of a line, and its reply if that waits for no call.
func (c *connection) accept(line []byte, oversize bool) (messages []jsonrpc.Message, finished *reply) {
	switch {
	case oversize:
		why := fmt.Sprintf("a message is at most %d MiB", maxMessage>>20)
		return nil, &reply{answers: [][]byte{failure(line, jsonrpc.CodeInvalidRequest, why)}}
	case len(line) == 0:
		return nil, nil
	case !json.Valid(line):
		return nil, &reply{answers: [][]byte{failure(nil, jsonrpc.CodeParseError, "the line is not JSON")}}
	}
	var parts []json.RawMessage
	r := &reply{isBatch: line[0] == '[' && json.Unmarshal(line, &parts) == nil && len(parts) > 0}
	if !r.isBatch {
		parts = []json.RawMessage{line}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		request, isRequest := message.(*jsonrpc.Request)
		switch {
		case err != nil: // whose words could quote a payload
			r.answers = append(r.answers, failure(part, jsonrpc.CodeInvalidRequest, "this is not JSON-RPC 2.0"))
			continue
		case !isRequest:
		case !request.IsCall():
			c.noteCancellation(request)
		case c.calls[request.ID] != nil:
			r.answers = append(r.answers, failure(nil, jsonrpc.CodeInvalidRequest, "the id is in use"))
			continue
		default:
			c.calls[request.ID] = &call{reply: r}
			r.waiting++
		}
		messages = append(messages, message)
	}
	if r.waiting > 0 {
		return messages, nil
	}
	return messages, r
}

func (c *connection) noteCancellation(notification *jsonrpc.Request) {
	var params sdk.CancelledParams
	if notification.Method != "notifications/cancelled" || json.Unmarshal(notification.Params, &params) != nil {
		return
	}
	id, _ := jsonrpc.MakeID(params.RequestID) // one that is malformed is no call's
	if pending := c.calls[id]; pending != nil {
		pending.cancelled = true
	}
}

// outerID finds a message's id at either end, where hosts write it.
var outerID = regexp.MustCompile(`^\{\s*(?:"\w+"\s*:\s*"[\w./]*"\s*,\s*)*"id"\s*:\s*(0|[1-9]\d*|"[\w.:-]*")\s*[,}]` +
	`|[{,]\s*"id"\s*:\s*(0|[1-9]\d*|"[\w.:-]*")\s*\}$`)

// failure answers a message that cannot be read. With its id, the host need not wait for a timeout.
func failure(message []byte, code int, why string) []byte {
	id := []byte("null")
	if found := outerID.FindSubmatch(message); found != nil {
		id = slices.Concat(found[1], found[2])
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, why)
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		return c.out.writeLine(data)
	}
	return c.send(c.answer(response.ID, data))
}

// answer returns the reply that a call's answer finishes, if it does.
func (c *connection) answer(id jsonrpc.ID, data []byte) (finished *reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pending := c.calls[id]
	if pending == nil {
		return &reply{answers: [][]byte{data}}
	}
	delete(c.calls, id)
	r := pending.reply
	if pending.cancelled {
		c.out.drop(data)
	} else {
		r.answers = append(r.answers, data)
	}
	r.waiting--
	if r.waiting > 0 {
		return nil
	}
	return r
}

func (c *connection) send(r *reply) error {
	switch {
	case r == nil || len(r.answers) == 0:
		return nil
	case r.isBatch:
		return c.out.writeLine(fmt.Appendf(nil, "[%s]", bytes.Join(r.answers, []byte(","))))
	}
	return c.out.writeLine(r.answers[0])
}
