// Package when reads spans and times as people type them, and writes spans for them.
package when

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
)

// Day is 24 hours: the office keeps UTC.
const Day = 24 * time.Hour

var units = map[time.Duration][]string{
	time.Millisecond: {"ms"},
	time.Second:      {"s", "sec", "secs", "second", "seconds"},
	time.Minute:      {"m", "min", "mins", "minute", "minutes"},
	time.Hour:        {"h", "hr", "hrs", "hour", "hours"},
	Day:              {"d", "day", "days"},
	7 * Day:          {"w", "week", "weeks"},
}

var term = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) *([A-Za-z]*) *`)

// Span reads a length of time, such as 36h, 7D, 1d12h or "2 weeks".
func Span(text string) (time.Duration, error) {
	refuse := func(why string) (time.Duration, error) {
		return 0, refusal.BadTime.New("%s %s", refusal.Quote(text), why).WithHint("Write a span as 30s, 10m, 36h or 7d, and a time as 2026-03-01T09:30:00Z.")
	}
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total float64
	for first := true; first || rest != ""; first = false {
		match := term.FindStringSubmatch(rest)
		switch {
		case match == nil:
			return refuse("is not a span of time")
		case match[2] == "":
			return refuse("lacks a unit: s, m, h, d or w")
		case match[2] == "M":
			return refuse("could be minutes or months; write min, or a number of days")
		case unit(match[2]) == 0:
			return refuse("has a unit that is not s, m, h, d or w")
		}
		count, _ := strconv.ParseFloat(match[1], 64) // too many digits give infinity
		total, rest = total+math.Round(count*float64(unit(match[2]).Milliseconds())), rest[len(match[0]):]
	}
	if total > math.MaxInt64/float64(time.Millisecond) {
		return refuse("is longer than 292 years")
	}
	return time.Duration(total) * time.Millisecond, nil
}

func unit(name string) time.Duration {
	for length, names := range units {
		if slices.Contains(names, strings.ToLower(name)) {
			return length
		}
	}
	return 0
}

// Direction is the way that a bare span counts from now.
type Direction time.Duration

// The directions.
const (
	Ago   Direction = -1
	Ahead Direction = 1
)

var (
	dateLayouts  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	clockLayouts = []string{"", "T15:04", "T15:04:05", "T150405", " 15:04", " 15:04:05"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"}
	yearLast     = regexp.MustCompile(`^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b`)
)

// Time reads a date, a date and time, "now", "yesterday" and the like, or a span from now. With no zone it is UTC.
func Time(text string, now time.Time, direction Direction) (time.Time, error) {
	t, err := readTime(text, now, direction)
	return t, cmp.Or(err, Check(t))
}

// Check refuses a time that Go reads and cannot write again: RFC 3339 has no year past 9999, and no offset of a whole day.
func Check(times ...time.Time) error {
	for _, t := range times {
		if _, offset := t.Zone(); t.UTC().Year() < 0 || t.UTC().Year() > 9999 || (time.Duration(offset)*time.Second).Abs() >= Day {
			return refusal.BadTime.New("a time is not in the years 0 to 9999 of UTC, or its offset is a day or more")
		}
	}
	return nil
}

func readTime(text string, now time.Time, direction Direction) (time.Time, error) {
	clean := strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(text, ",", " "))), " ")
	today := now.UTC().Truncate(Day)
	if t, ok := map[string]time.Time{"NOW": now.UTC(), "TODAY": today, "YESTERDAY": today.Add(-Day), "TOMORROW": today.Add(Day)}[clean]; ok {
		return t, nil
	}
	for _, layout := range []string{"Mon Jan 2 15:04:05 UTC 2006", "Mon 2 Jan 2006 15:04:05 -0700", "Mon 2 Jan 2006 15:04:05 GMT"} { // date, date -R, HTTP
		if t, err := time.Parse(layout, clean); err == nil {
			return t.UTC(), nil
		}
	}
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			for _, zone := range zoneLayouts {
				if t, err := time.Parse(date+clock+zone, clean); err == nil {
					return t.UTC(), nil
				}
			}
		}
	}
	if yearLast.MatchString(clean) {
		return time.Time{}, refusal.BadTime.New("%s has its year last, and such dates are read either way round", refusal.Quote(text))
	}
	relative := strings.TrimSpace(text)
	if span, ok := strings.CutPrefix(relative, "+"); ok {
		relative, direction = span, Ahead
	} else if span := strings.TrimSuffix(strings.TrimPrefix(relative, "-"), " ago"); span != relative {
		relative, direction = span, Ago
	}
	span, err := Span(relative)
	if err != nil && strings.ContainsAny(relative, "-/:") {
		err = refusal.BadTime.New("%s is not a real time with no zone, UTC or an offset", refusal.Quote(text))
	}
	return now.Add(span * time.Duration(direction)).UTC(), err
}

// Rough writes a span in its largest fitting unit, rounded down: 45s, 12m, 36h, 7d.
func Rough(span time.Duration) string {
	switch span = max(span, 0); {
	case span >= 2*Day:
		return fmt.Sprintf("%dd", span/Day)
	case span >= time.Hour:
		return fmt.Sprintf("%dh", span/time.Hour)
	case span >= time.Minute:
		return fmt.Sprintf("%dm", span/time.Minute)
	}
	return fmt.Sprintf("%ds", span/time.Second)
}

// Stamp writes a time as the office does everywhere.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
