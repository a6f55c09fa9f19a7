package tokens

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

const (
	briefedItems   = 20 // of each kind, which is more than a briefing has room for
	briefingTrials = 3
)

// A style is a way of writing that a tokenizer treats in its own way. text gives the nth of some that differ.
type style struct {
	name string
	text func(n int) string
}

func numbered(sentences ...string) func(int) string {
	return func(n int) string { return fmt.Sprint(sentences[n%len(sentences)], " ", n) }
}

// drawn gives texts of words whose characters are drawn evenly from a range, which no tokenizer has learnt.
func drawn(first rune, count int) func(int) string {
	return func(n int) string {
		var b strings.Builder
		for i, x := range envelope.HashOf(fmt.Append(nil, first, n)) {
			b.WriteRune(first + rune((int(x)*251+i*7919)%count))
			if i%8 == 7 {
				b.WriteByte(' ')
			}
		}
		return b.String()
	}
}

var styles = []style{
	{"English", numbered(
		"The nightly export stalls when the staging database is restored, because the worker keeps its old connection open.",
		"Integration tests must not depend on the order in which messages arrive from different senders.",
		"We keep one queue for all customers until the median wait passes two seconds.")},
	{"code and ids", func(n int) string {
		id := envelope.HashOf(fmt.Append(nil, n)).Hex()
		return fmt.Sprintf("pkg/db/pgx_pool.go:%d: if err := tx.QueryRow(ctx, q).Scan(&v); err != nil {} @%s v1.%[1]d.0-rc2", n, id[:40])
	}},
	{"German, Finnish and Polish", numbered(
		"Die Sicherungskopie schlägt fehl, sobald die Festplatte während der nächtlichen Übertragung vollläuft.",
		"Varmuuskopiointi epäonnistuu, jos levy täyttyy yöllisen siirron aikana eikä tilaa vapauteta.",
		"Tworzenie kopii zapasowej kończy się błędem, gdy dysk zapełni się podczas nocnego przesyłania.")},
	{"Russian", numbered("Резервное копирование завершается ошибкой, если диск заполняется во время ночной передачи.")},
	{"Chinese, Japanese and Korean", numbered(
		"如果磁盘在夜间传输期间被写满，备份就会失败，必须先释放空间再重试。",
		"夜間の転送中にディスクが一杯になると、バックアップは失敗します。",
		"야간 전송 중에 디스크가 가득 차면 백업이 실패합니다.")},
	{"random letters", drawn('a', 26)},
	{"random Han characters", drawn(0x4e00, 0x5200)},
}

// briefingCosts measures the whole result of a briefing with the usual budget, in spaces that hold more than fits.
func briefingCosts(ctx context.Context, p post) (costs []cost, err error) {
	const writer, reader = "brief-writer", "brief-reader"
	if err := errors.Join(p.enrol(ctx, writer), p.enrol(ctx, reader)); err != nil {
		return nil, err
	}
	h, err := p.connect(ctx, reader)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	for i, s := range styles {
		space := fmt.Sprint("briefed-", i)
		if _, err := p.run(ctx, "space", "admit", space, writer, reader); err != nil {
			return nil, err
		}
		c := cost{work: "A full briefing in " + s.name, target: measure.Target{AtMost: postoffice.DefaultBriefing}}
		for trial := range briefingTrials {
			if err := p.fill(ctx, writer, space, s, trial); err != nil {
				return nil, err
			}
			text, err := h.call(ctx, "brief", arguments{"space": space})
			if err != nil {
				return nil, err
			}
			if !strings.Contains(text, "Left out") {
				return nil, fmt.Errorf("a briefing in %s had room for everything", s.name)
			}
			c.ours = append(c.ours, text)
		}
		costs = append(costs, c)
	}
	return costs, nil
}

func (p post) fill(ctx context.Context, seat, space string, s style, trial int) error {
	for n := range 2 * briefedItems {
		command := [][]string{{"remember"}, {"decision", "add"}}[n%2]
		_, err := p.run(ctx, append(command, "--as", seat, "--space", space, s.text(100*trial+n))...)
		if err != nil {
			return err
		}
	}
	return nil
}
